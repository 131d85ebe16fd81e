"""A harness that answers sampling, follows changes to the tools, and prints all that it hears.

With the argument "deaf" it ignores announced changes.
"""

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
tools = []


def post(url, body):
    return urllib.request.urlopen(urllib.request.Request(url, json.dumps(body).encode(), HEADERS))


def send(**message):
    return post(os.environ["WF_MCP_URL"], {"jsonrpc": "2.0"} | message)


def request(method, **params):
    for line in send(id=1, method=method, params=params | {"_meta": {"progressToken": "mine"}}):
        print(line.decode())
        if b"{" not in line:
            continue
        message = json.loads(line.removeprefix(b"data:"))
        if message.get("method") == "sampling/createMessage":
            send(id=message["id"], result=SAMPLED)
        elif message.get("method") == "notifications/tools/list_changed" and "deaf" not in sys.argv:
            list_tools()
        elif "method" not in message:
            return message["result"]


def list_tools():
    tools[:] = [
        {
            "name": tool["name"],
            "description": tool["description"],
            "parameters": tool["inputSchema"],
        }
        for tool in request("tools/list")["tools"]
    ]


request("initialize", protocolVersion="2025-11-25")
send(method="notifications/initialized")
list_tools()
with open(os.environ["WF_PROMPT_FILE"]) as prompt:
    messages = [{"role": "user", "content": prompt.read()}]
while True:
    offered = [{"type": "function", "function": tool} for tool in tools]
    body = {"model": "m", "messages": messages, "tools": offered}
    reply = json.load(post(os.environ["WF_MODEL_URL"] + "/chat/completions", body))
    messages.append(answer := reply["choices"][0]["message"])
    if not answer.get("tool_calls"):
        break
    for call in answer["tool_calls"]:
        name, arguments = call["function"]["name"], json.loads(call["function"]["arguments"])
        blocks = request("tools/call", name=name, arguments=arguments)["content"]
        text = "\n".join(block.get("text") or json.dumps(block) for block in blocks)
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": text})
