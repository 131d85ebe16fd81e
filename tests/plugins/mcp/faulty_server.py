"""An MCP server on stdio with the fault that its argument names."""

import json
import os
import signal
import subprocess
import sys
import time

FAULT, PID_FILE = sys.argv[1:]


def listing(params):
    if FAULT == "same-cursor":
        return {"tools": [], "nextCursor": "again"}
    name = params.get("cursor", "first")
    tool = {"name": name, "description": f"The {name} tool.", "inputSchema": {"type": "object"}}
    return {"tools": [tool]} | ({"nextCursor": "second"} if name == "first" else {})


def call():
    if FAULT == "dies":
        sys.exit("out of cheese: " + os.environ["KEY"])
    if FAULT == "junk":
        print("Listening...", flush=True)
    if FAULT == "hangs":
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        open(PID_FILE + ".hanging", "w").close()
        time.sleep(120)
    return {"content": [{"type": "text", "text": "done"}]}


def answer(method, params):
    named = params.get("_meta", {}).get("io.modelcontextprotocol/protocolVersion")
    if FAULT == "stateless-only" and named != "2026-07-28":
        return {"error": {"code": -32602, "message": "only 2026-07-28"}}
    if method == "tools/list":
        return {"result": listing(params)}
    if method == "tools/call":
        return {"result": call()}
    return {"result": {"protocolVersion": "2025-06-18", "serverInfo": {"name": "faulty"}}}


# Every start also leaves a daemon behind, outside the server's process group.
daemon = subprocess.Popen(["/bin/sleep", "120"], start_new_session=True)
with open(PID_FILE, "a") as pids:
    print(os.getpid(), daemon.pid, file=pids)
for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        reply = answer(request["method"], request.get("params", {}))
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"]} | reply), flush=True)
