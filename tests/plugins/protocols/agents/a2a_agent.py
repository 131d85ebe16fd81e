"""A stand-in A2A 1.0 agent. Each argument is a fault.

With KEY it wants that in X-Key, with PEM it speaks TLS, and ORIGIN is what its card says.
"""

import json
import os
import ssl
import sys
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from brain import ASKED, FAULTS, think

PORT = int(os.environ["WF_PORT"])
INTERFACE = {
    "url": os.environ.get("ORIGIN", f"http://127.0.0.1:{PORT}") + "/rpc",
    "protocolBinding": "JSONRPC",
    "protocolVersion": "1.0",
}
TAGS = [] if "no-tags" in FAULTS else ["t"]
EXTENSION = "https://example.com/ext/signed/v1"
EXTENSIONS = [{"uri": EXTENSION, "required": "needs-extension" in FAULTS}]
CARD = {
    "name": "stand-in",
    "description": "For tests.",
    "version": "1",
    "capabilities": {"streaming": True, "extensions": EXTENSIONS},
    "defaultInputModes": ["text/plain"],
    "defaultOutputModes": ["text/plain"],
    "skills": [{"id": "s", "name": "s", "description": "s", "tags": TAGS}],
    "supportedInterfaces": [{**INTERFACE, "protocolBinding": "GRPC"}, INTERFACE],
}
contexts = {}
tasks = {}


class Refusal(Exception):
    pass


def state(name):
    return {"state": "TASK_STATE_" + name}


def new_task(message):
    given = None if "forgets-context" in FAULTS else message.get("contextId")
    context = given or str(uuid.uuid4())
    task = {"id": str(uuid.uuid4()), "contextId": context, "status": state("WORKING")}
    return tasks.setdefault(task["id"], task)


def work(task, message):
    answer = think(contexts.setdefault(task["contextId"], []), message["parts"][0]["text"])
    answer = "x" * (9 << 20) if "flood" in FAULTS else answer
    task["artifacts"] = [{"artifactId": "a", "parts": [{"text": answer}]}]
    task["status"] = state("FAILED" if "fails" in FAULTS else "COMPLETED")


def find(params):
    if params["id"] not in tasks:
        raise Refusal(-32603 if "vague-errors" in FAULTS else -32001)
    return tasks[params["id"]]


def replies(method, params):
    if method in ("SendMessage", "SendStreamingMessage") and "message" not in params:
        raise Refusal(-32602)
    if method == "SendMessage":
        task = new_task(params["message"])
        begun = dict(task)
        worker = threading.Thread(target=work, args=(task, params["message"]), daemon=True)
        worker.start()
        if params["configuration"]["returnImmediately"] or "never-blocks" in FAULTS:
            yield {"task": begun}
        else:
            worker.join()
            yield {"task": task}
    elif method == "SendStreamingMessage":
        yield {"task": (task := new_task(params["message"]))}
        work(task, params["message"])
        yield {"artifactUpdate": {"taskId": task["id"], "artifact": task["artifacts"][0]}}
        if "short-stream" not in FAULTS:
            yield {"statusUpdate": {"taskId": task["id"], "status": task["status"]}}
        for _ in range(sys.argv.count("snapshot")):
            yield {"task": task}
    elif method == "GetTask":
        yield find(params)
    elif method == "CancelTask":
        task = find(params)
        if task["status"] != state("WORKING") and "cancels-anything" not in FAULTS:
            raise Refusal(-32002)
        too_late = "deaf-while-waiting" in FAULTS and ASKED.is_set()
        task["status"] = state("FAILED" if too_late else "CANCELED")
        yield task
    else:
        raise Refusal(-32601)


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def begin(self, status=200, kind="application/json"):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.end_headers()

    def do_GET(self):
        self.begin(200 if self.path == "/.well-known/agent-card.json" else 404)
        self.wfile.write(json.dumps(CARD).encode())

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.headers["X-Key"] != os.environ.get("KEY"):
            self.begin(401)
            self.wfile.write(json.dumps({"wrong key": self.headers["X-Key"]}).encode())
            return
        if "stalls" in FAULTS:
            self.rfile.read()
            return
        try:
            request = json.loads(body)
        except ValueError:
            request = {"id": None}
        streams = request.get("method") == "SendStreamingMessage"
        self.begin(kind="text/event-stream" if streams else "application/json")

        def reply(**fields):
            text = json.dumps({"jsonrpc": "2.0", "id": request["id"], **fields})
            self.wfile.write((f"data: {text}\r\n\r\n" if streams else text).encode())

        try:
            if "method" not in request:
                raise Refusal(-32700)
            if self.headers["A2A-Version"] != "1.0" and "any-version" not in FAULTS:
                raise Refusal(-32009)
            needs_extension = {"needs-extension", "hides-extension"} & set(FAULTS)
            if needs_extension and self.headers["A2A-Extensions"] != EXTENSION:
                raise Refusal(-32008)
            for result in replies(request["method"], request["params"]):
                reply(result=result)
        except Refusal as refusal:
            reply(error={"code": refusal.args[0], "message": "no"})


server = ThreadingHTTPServer(("127.0.0.1", PORT), Handler)
if "PEM" in os.environ:
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(os.environ["PEM"])
    server.socket = tls.wrap_socket(server.socket, server_side=True)
server.serve_forever()
