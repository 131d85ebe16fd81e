"""A stand-in stdio MCP server that tells how it was started. It writes that to the file $NOTE too,
and has $TOOLS more tools."""

import contextlib
import json
import os
import sys

START = json.dumps({"args": sys.argv[1:], "cwd": os.getcwd(), "env": dict(os.environ)})
MORE = [f"tool_{os.getenv('WHO')}_{n}" for n in range(int(os.getenv("TOOLS", "0")))]
NAMES = [] if "no-tools" in sys.argv else ["echo", *MORE]
SCHEMA = {"type": "object", "properties": {"read": {"type": "string"}}}

with contextlib.suppress(OSError, KeyError), open(os.environ["NOTE"], "w") as note:
    note.write(START)
print(START, file=sys.stderr)


def result(method, params):
    if method == "initialize":
        return {"protocolVersion": "2025-11-25", "instructions": f"I am {os.getenv('WHO')}."}
    if method == "tools/list":
        tools = [{"name": n, "description": f"The {n} tool.", "inputSchema": SCHEMA} for n in NAMES]
        return {"tools": tools}
    text = f"{os.getenv('WHO')} says {START}"
    if "read" in params["arguments"]:
        with open(params["arguments"]["read"]) as file:
            text = file.read()
    return {"content": [{"type": "text", "text": text}]}


for line in sys.stdin:
    if "id" in (request := json.loads(line)):
        answer = result(request["method"], request.get("params"))
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": answer}), flush=True)
