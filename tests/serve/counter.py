"""An MCP server with a state of its own, and a result that no other process would give."""

import json
import sys
import uuid

NUMBER = {"type": "object", "properties": {"number": {"type": "integer"}}}
TOOLS = [
    {"name": "add", "description": "Adds to the total.", "inputSchema": NUMBER},
    {"name": "total", "description": "Tells the total.", "inputSchema": NUMBER},
]
total = 0
for line in sys.stdin:
    message = json.loads(line)
    reply = {"jsonrpc": "2.0", "id": message.get("id")}
    params = message.get("params", {})
    if message["method"] == "initialize":
        info = {"name": "counter", "version": "1"}
        reply["result"] = params | {"capabilities": {"tools": {}}, "serverInfo": info}
    elif message["method"] == "tools/list":
        reply["result"] = {"tools": TOOLS}
    elif message["method"] == "tools/call":
        total += params["arguments"].get("number", 0)
        reply["result"] = {"content": [{"type": "text", "text": f"is {total} {uuid.uuid4()}"}]}
    else:
        reply["error"] = {"code": -32601, "message": "no such method"}
    if "id" in message:
        print(json.dumps(reply), flush=True)
