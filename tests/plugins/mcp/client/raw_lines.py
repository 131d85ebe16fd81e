"""Writes lines to the stdio server at once, ends its input, and prints the answers."""

import json
import os
import subprocess

META = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}
REQUESTS = [
    ("server/discover", {"_meta": META}),
    ("tools/call", {"name": "a__echo", "arguments": {}, "_meta": META}),
    ("ping", {}),
]
lines = "".join(
    json.dumps({"jsonrpc": "2.0", "id": number, "method": method, "params": params}) + "\r\n\n"
    for number, (method, params) in enumerate(REQUESTS)
)
for text in (lines + "{no", "x" * (9 << 20)):
    subprocess.run(os.environ["WF_MCP_COMMAND"], shell=True, input=text.encode(), check=True)
