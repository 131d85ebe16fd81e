"""lazy_model.py PORT: a live model on Chat Completions that calls a tool only if it is forced to.

The model's name says which tools a gateway in front of it would have dropped.
"""

import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def decide(body):
    names = [tool["function"]["name"] for tool in body.get("tools", [])]
    kept = {"drops-all": [], "drops-prefixed": [name for name in names if name[:2] != "s_"]}
    names = kept.get(body["model"], names)
    if body.get("tool_choice") != "required" or not names:
        return {"content": "I would rather not."}
    function = {"name": names[0], "arguments": '{"word": "ready"}'}
    return {"tool_calls": [{"index": 0, "id": "c1", "type": "function", "function": function}]}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        streams = body.get("stream")
        part = {"delta" if streams else "message": {"role": "assistant"} | decide(body)}
        answer = json.dumps({"id": "c", "choices": [part | {"index": 0, "finish_reason": "stop"}]})
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if streams else "application/json")
        self.end_headers()
        self.wfile.write((f"data: {answer}\n\ndata: [DONE]\n\n" if streams else answer).encode())


ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
