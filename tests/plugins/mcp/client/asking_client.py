"""A harness that calls the given tools over MCP, answers sampling, and prints all that it hears."""

import json
import os
import sys
import urllib.request

HEADERS = {
    "Authorization": "Bearer " + os.environ["WF_TOKEN"],
    "Content-Type": "application/json",
    "Accept": "application/json, text/event-stream",
}
SAMPLED = {"role": "assistant", "model": "m", "content": {"type": "text", "text": "Forty-two."}}


def post(message):
    body = json.dumps({"jsonrpc": "2.0"} | message).encode()
    return urllib.request.urlopen(urllib.request.Request(os.environ["WF_MCP_URL"], body, HEADERS))


for name, arguments in json.loads(sys.argv[1]).items():
    params = {"name": name, "arguments": arguments, "_meta": {"progressToken": "mine"}}
    for line in post({"id": 1, "method": "tools/call", "params": params}):
        print(line.decode(), end="")
        if b"sampling/createMessage" in line:
            post({"id": json.loads(line.removeprefix(b"data:"))["id"], "result": SAMPLED})
