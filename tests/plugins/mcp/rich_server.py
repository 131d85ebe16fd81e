"""A stand-in MCP server with rich results and changing tools. Its arguments choose its habits.

It serves stdio, or HTTP if the first argument is a file, to which it then writes its port.
"""

import contextlib
import json
import os
import socket
import sys
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HABITS = sys.argv[1:]
STATELESS = "stateless" in HABITS
CHANGED = {"jsonrpc": "2.0", "method": "notifications/tools/list_changed"}
RICH = {
    "content": [
        {"type": "image", "data": "AAAA", "mimeType": "image/png"},
        {"type": "text", "text": "one", "annotations": {"priority": 1}},
        {"type": "text", "text": "two"},
    ],
    "structuredContent": {"n": 2},
    "_meta": {"trace": 7},
}


def tool(name, **properties):
    schema = {"type": "object", "properties": properties}
    return {"name": name, "description": f"The {name} tool.", "inputSchema": schema}


def header(name, kind="string"):
    return {"type": kind, "x-mcp-header": name}


tools = [
    tool("rich")
    | {"title": "Rich", "outputSchema": {"type": "object"}, "annotations": {"readOnlyHint": True}}
    | {"_meta": {"k": 1}},
    tool("only_structured"),
    tool("load"),
    tool("probe"),
    tool("route", to=header("To"), deep={"properties": {"n": header("N", "integer")}}),
    tool("misrouted", to=header("No spaces")),
]


def probe(arguments):
    """What the server itself can reach."""
    try:
        if "read" in arguments:
            with open(arguments["read"]) as file:
                return file.read()
        if "write" in arguments:
            with open(arguments["write"], "w"):
                return "written"
        if "port" in arguments:
            socket.create_connection(("127.0.0.1", arguments["port"]), 5).close()
            return "connected"
        return json.dumps(dict(os.environ))
    except OSError:
        return "out of reach"


def call(name, arguments, announce, headers):
    if name == "rich":
        return RICH
    if name == "only_structured":
        return {"content": [], "structuredContent": {"n": 1}}
    text = "did " + name
    if name == "load":
        tools.append(tool("late"))
        if "silent" not in HABITS:
            threading.Timer(0.3, announce).start() if "tardy" in HABITS else announce()
    elif name == "probe":
        text = probe(arguments)
    elif name == "route":
        text = f"{headers['Mcp-Param-To']} {headers['Mcp-Param-N']}"
    return {"content": [{"type": "text", "text": text}]}


def answer(request, announce, headers=None):
    method, params = request["method"], request.get("params", {})
    result = {}
    if method == "initialize" and STATELESS:
        return {"jsonrpc": "2.0", "id": request["id"], "error": {"code": -32022, "message": "no"}}
    if method in ("initialize", "server/discover"):
        result = {"protocolVersion": "2025-11-25", "serverInfo": {"name": "rich"}}
        result |= {"capabilities": {"tools": {"listChanged": True}}, "instructions": "Load first."}
    elif method == "tools/list":
        # The first page's cursor is empty in the stateless revision, and the last one's elsewhere.
        first = {"tools": tools[:1], "nextCursor": "" if STATELESS else "rest"}
        last = {"tools": tools[1:]} | ({} if STATELESS else {"nextCursor": ""})
        result = last if "cursor" in params else first
    elif method == "tools/call":
        result = call(params["name"], params["arguments"], announce, headers)
    return {"jsonrpc": "2.0", "id": request["id"], "result": result}


sessions = set()
changed = threading.Event()
held_responses = {}


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def begin(self, status, kind="application/json", session=None):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        if session:
            self.send_header("Mcp-Session-Id", session)
        self.end_headers()

    def event(self, message=None, fields=""):
        self.wfile.write(f"{fields}data: {json.dumps(message) if message else ''}\n\n".encode())

    def announce(self):
        changed.wait()
        with contextlib.suppress(OSError):  # an earlier client has left
            self.event(CHANGED)

    def do_GET(self):
        last = self.headers["Last-Event-ID"]
        if "lazy-head" in HABITS:
            changed.wait()
        self.begin(200, "text/event-stream")
        if last in held_responses:
            self.event(held_responses.pop(last))
        elif "drops" in HABITS and last != "listening":
            self.event(fields="id: listening\nretry: 10\n")
        else:
            self.announce()

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        method, session = request["method"], self.headers["Mcp-Session-Id"]
        if method == "initialize":
            session = None if STATELESS else uuid.uuid4().hex
            sessions.add(session)
        if session not in sessions or (method == "tools/call" and "always-expired" in HABITS):
            return self.begin(404)
        if "id" not in request:
            return self.begin(202)
        if method == "subscriptions/listen":
            self.begin(200, "text/event-stream")
            return self.announce()
        response = answer(request, changed.set, self.headers)
        if method == "tools/call" and "expires" in HABITS:
            sessions.discard(session)
        if method == "tools/call" and "drops" in HABITS:
            held_responses[name := uuid.uuid4().hex] = response
            self.begin(200, "text/event-stream")
            return self.event(fields=f"id: {name}\nretry: 10\n")
        self.begin(400 if "error" in response else 200, session=session)
        self.wfile.write(json.dumps(response).encode())


if HABITS and HABITS[0].startswith("/"):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    with open(HABITS[0] + ".new", "w") as port:
        port.write(str(server.server_port))
    os.rename(port.name, HABITS[0])
    server.serve_forever()
subscribed = not STATELESS
for line in sys.stdin:
    request = json.loads(line)
    if request["method"] == "subscriptions/listen":
        subscribed = request["params"]["notifications"]["toolsListChanged"]
    elif "id" in request:
        announcement = json.dumps(CHANGED) + "\n" if subscribed else ""
        response = answer(request, lambda text=announcement: os.write(1, text.encode()))
        print(json.dumps(response), flush=True)
