"""proxy.py API PORT COMMAND...: runs a harness behind a proxy that applies one mutation.

It runs in the sandbox, and forwards only to the episode's own endpoints. The prompt names the
mutation. A line on standard error says that a message really was changed.
"""

import contextlib
import copy
import http.client
import http.server
import json
import os
import re
import subprocess
import sys
import threading

from apis import APIS
from mutations import mutations_for

API, PORT, *COMMAND = sys.argv[1:]
ENDPOINTS = os.environ["WF_MODEL_URL"].split("/")[2]
with open(os.environ["WF_PROMPT_FILE"]) as prompt:
    MUTATION = mutations_for(API)[re.search(r"Case (\S+):", prompt.read())[1]]
counts = {"model": 0, "call": 0}


def parse_events(data):
    """A plain answer counts as one event."""
    lines = [line[5:] for line in data.splitlines() if line.startswith(b"data:")]
    return [json.loads(line) for line in lines or [data]]


def stream_of(events):
    names = (f"event: {event['type']}\n" if "type" in event else "" for event in events)
    pairs = zip(names, events, strict=True)
    return "".join(f"{name}data: {json.dumps(event)}\n\n" for name, event in pairs).encode()


class Exchange(http.server.BaseHTTPRequestHandler):
    """One request and its answer. A mutation edits `body`, and may `send` requests of its own."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    api = APIS[API]
    refused = None  # A damaged request. It replaces retries, which would undo the harm.

    def log_message(self, *_):
        pass

    def handle(self):
        with contextlib.suppress(ConnectionError):  # A harness may hang up at any time.
            super().handle()

    def forward(self, data):
        own = ("host", "content-length", "accept-encoding", "transfer-encoding")
        headers = {name: value for name, value in self.headers.items() if name.lower() not in own}
        connection = http.client.HTTPConnection(ENDPOINTS)
        connection.request(self.command, self.path, data, headers)
        return connection.getresponse()

    def send(self, body):
        """Returns the status."""
        self.acted = True
        response = self.forward(json.dumps(body).encode())
        response.read()
        return response.status

    def mutate(self, body):
        self.body, self.acted, before = body, False, json.dumps(body)
        MUTATION.edit(self)
        if self.acted or json.dumps(self.body) != before:
            print("mutation applied", file=sys.stderr, flush=True)
        return self.body

    def wires(self, request):
        """The names of this request's wire and of its answer's, and the turn."""
        if request.get("method") == "tools/list":
            return None, "listing", 1
        if request.get("method") == "tools/call":
            counts["call"] += 1
            return "call", "result", counts["call"]
        if request.get("tools"):
            counts["model"] += 1
            return "request", "reply", counts["model"]
        return None, None, 0

    def answer(self, status, content_type, pieces):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for piece in pieces:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))
        self.wfile.write(b"0\r\n\r\n")

    def do_POST(self):
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = json.loads(data or "{}")
        outward, back, turn = self.wires(request)
        self.turn, self.own_answer = turn, None
        wire = MUTATION.wire if turn in MUTATION.turns else "none"
        if outward == "request" and Exchange.refused:
            data = Exchange.refused
        elif wire == outward:
            data = json.dumps(self.mutate(copy.deepcopy(request))).encode()
        if self.own_answer:
            return self.answer(200, "application/json", [json.dumps(self.own_answer).encode()])
        response = self.forward(data)
        if wire == outward == "request" and response.status != 200:
            Exchange.refused = data
        content_type = response.getheader("Content-Type", "text/plain")
        pieces = iter(response.read1, b"")
        if wire == back and response.status == 200:
            events = self.mutate(parse_events(response.read()))
            streamed = "event-stream" in content_type
            pieces = [stream_of(events) if streamed else json.dumps(events[0]).encode()]
        self.answer(response.status, content_type, pieces)

    do_GET = do_DELETE = do_POST


server = http.server.ThreadingHTTPServer(("127.0.0.1", int(PORT)), Exchange)
threading.Thread(target=server.serve_forever, daemon=True).start()
with open(os.environ["WF_PROMPT_FILE"]) as prompt:
    os._exit(subprocess.run(COMMAND, stdin=prompt).returncode)
