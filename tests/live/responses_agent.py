"""A harness that leaves its history to the Responses API.

Usage: responses_agent.py previous|conversation|references|compacts|retries
"""

import json
import os
import sys
import urllib.request
from pathlib import Path

MODE, URL = sys.argv[1], os.environ["WF_MODEL_URL"]


def post(url, body):
    """The answer, or a stream's last event."""
    headers = {
        "Authorization": "Bearer " + os.environ["WF_TOKEN"],
        "Content-Type": "application/json",
        "Accept": "application/json, text/event-stream",
    }
    with urllib.request.urlopen(
        urllib.request.Request(url, json.dumps(body).encode(), headers)
    ) as r:
        text = r.read().decode()
    return json.loads(text.rpartition("\ndata:")[2])


def mcp(method, **params):
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    return post(os.environ["WF_MCP_URL"], message)["result"]


def ask(**members):
    body = {"model": "m", "stream": True, "tools": tools} | members
    event = post(URL + "/responses", body)
    if event["type"] == "error" and MODE == "retries":
        event = post(URL + "/responses", body)
    return event["response"]


def run(call):
    result = mcp("tools/call", name=call["name"], arguments=json.loads(call["arguments"]))
    text = result["content"][0]["text"]
    return {"type": "function_call_output", "call_id": call["call_id"], "output": text}


mcp("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo={"name": "test"})
tools = [
    {"type": "function", "name": t["name"], "description": t["description"]}
    | {"parameters": t["inputSchema"]}
    for t in mcp("tools/list")["tools"]
]
items = [{"role": "user", "content": Path(os.environ["WF_PROMPT_FILE"]).read_text()}]
assert post(URL + "/responses/input_tokens", {"input": items})["input_tokens"] > 1
state = {"conversation": post(URL + "/conversations", {})["id"]} if MODE == "conversation" else {}
if MODE == "compacts":
    items = post(URL + "/responses/compact", {"model": "m", "input": items})["output"]
while True:
    response = ask(input=items, **state)
    outputs = [run(item) for item in response["output"] if item["type"] == "function_call"]
    if not outputs:
        break
    if MODE == "references":
        items += [{"type": "item_reference", "id": item["id"]} for item in response["output"]]
        items += outputs
    else:
        items = outputs
        state = state if MODE == "conversation" else {"previous_response_id": response["id"]}
