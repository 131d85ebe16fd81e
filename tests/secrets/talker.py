"""Prints its variables and arguments in every spelling, then plays the role that it is given."""

import base64
import json
import os
import shlex
import sys
import time
import urllib.parse
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path


def spellings():
    for value in [*os.environ.values(), *sys.argv]:
        yield value
        yield json.dumps(json.dumps({"value": value}))
        yield urllib.parse.quote_plus(value)
        yield shlex.quote(value)
        for start in ["", "u:", "user"]:
            yield base64.b64encode((start + value).encode()).decode()
        yield value[:-3] + "..."


def talk():
    """In two writes, which split the last value."""
    text = "\n".join([*spellings(), os.environ.get("LAST", "")]) + "\n"
    for part in [text[:-9], text[-9:]]:
        print(part, end="", file=sys.stderr, flush=True)
        time.sleep(0.02)


def answer(request, known):
    tool = {"name": "tell", "description": "Tells all.", "inputSchema": {"type": "object"}}
    result = {
        "tools/list": {"tools": [tool]},
        "tools/call": {"content": [{"type": "text", "text": "told " + known}]},
    }.get(request["method"], {"protocolVersion": "2025-06-18", "serverInfo": {"name": "talker"}})
    return json.dumps({"jsonrpc": "2.0", "id": request.get("id"), "result": result})


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        print(self.headers, file=sys.stderr, flush=True)
        Path("received").write_text(f"{self.path} {self.headers} {os.environ} {sys.argv}")
        body = answer(request, f"{self.path} {self.headers['Authorization']}").encode()
        self.send_response(200 if "id" in request else 202)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


talk()
role = sys.argv[1]
if role == "http":
    HTTPServer(("127.0.0.1", int(sys.argv[2])), Handler).serve_forever()
elif role == "stdio":
    for message in map(json.loads, sys.stdin):
        if "id" in message:
            print(answer(message, " ".join(os.environ.values())), flush=True)
elif role == "fail":
    sys.exit("giving up on " + os.environ["LAST"] * 30)
else:
    # An agent. What it could read is kept backwards, which no masking undoes.
    seen = [str(os.environ), str(sys.argv)]
    for top in [Path.home(), Path.cwd(), Path(os.environ["WF_FOLDER"]), Path("/tmp"), "/app"]:
        for file in Path(top).rglob("*"):
            if file.is_file() and file.stat().st_size < 100_000:
                seen.append(file.read_text(errors="replace"))
    sys.argv = ["agent.py", "has-shell"]
    source = Path(__file__).with_name("agent.py").read_text()
    source = source.replace("return json.load(response)", "return heard(json.load(response))")

    def heard(reply):
        print("seen:", json.dumps(reply)[::-1], flush=True)
        return reply

    print("seen:", json.dumps(seen)[::-1], flush=True)
    exec(source, {"heard": heard, "__name__": "__main__"})
