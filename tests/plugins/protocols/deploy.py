"""deploy.py [NAME=VALUE]... AGENT... -- COMMAND...

Runs COMMAND while AGENT listens on port 8000 of the loopback, with only the given variables. Port
8001 is a Gemini API that always says the same. For use in a network namespace of its own.
"""

import json
import socket
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Model(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        content = {"role": "model", "parts": [{"text": "ready"}]}
        reply = json.dumps({"candidates": [{"content": content, "finishReason": "STOP"}]})
        streams = "alt=sse" in self.path
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if streams else "application/json")
        self.end_headers()
        self.wfile.write((f"data: {reply}\n\n" if streams else reply).encode())


def listens():
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", 8000)) == 0


model = ThreadingHTTPServer(("127.0.0.1", 8001), Model)
threading.Thread(target=model.serve_forever, daemon=True).start()
cut = sys.argv.index("--")
agent = subprocess.Popen(
    ["env", "-i", "WF_PORT=8000", "WF_MODEL=gemini-2.5-flash", *sys.argv[1:cut]], stdout=sys.stderr
)
try:
    while not listens():
        if agent.poll() is not None:
            sys.exit("the agent ended before it listened")
        time.sleep(0.02)
    sys.exit(subprocess.call(sys.argv[cut + 1 :]))
finally:
    agent.kill()
