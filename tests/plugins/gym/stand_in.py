"""A resources server with given replies: stand_in.py URL_FILE LOG_FILE [ROUTE STATUS BODY]...

ROUTE answers with STATUS and BODY; status 0 never answers. A route with several replies gives them
to one POST after another, and then keeps to the last. Each POST is a line in LOG_FILE.
"""

import json
import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

url_file, log_file, *words = sys.argv[1:]
replies = {}
for route, status, text in zip(words[::3], words[1::3], words[2::3], strict=True):
    replies.setdefault(route, []).append((int(status), text))
replies = {"/verify": [(200, '{"reward": 1}')], "/mcp": [(404, "{}")]} | replies


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        queue = replies.get(self.path, [(200, "{}")])
        status, body = queue.pop(0) if self.command == "POST" and queue[1:] else queue[0]
        if status == 0:
            threading.Event().wait()
        self.send_response(status)
        self.send_header("Set-Cookie", f"after={self.path[1:]}; path=/; httponly")
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(os.fsencode(body))))
        self.end_headers()
        self.wfile.write(os.fsencode(body))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        entry = {"path": self.path, "cookie": self.headers["Cookie"], "body": body}
        with open(log_file, "a") as log:
            print(json.dumps(entry), file=log)
        self.do_GET()

    def log_message(self, *_):
        pass


server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
Path(url_file).write_text(f"http://127.0.0.1:{server.server_port}")
server.serve_forever()
