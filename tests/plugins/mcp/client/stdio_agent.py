"""An agent whose only MCP transport is stdio.

With the argument `acp` it is an ACP agent. Other arguments are its one server's command, and with
none it reads $WF_MCP_CONFIG.
"""

import json
import os
import subprocess
import sys
import urllib.request
from pathlib import Path


def connect(command):
    server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env={})

    def request(method, **params):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        server.stdin.write(json.dumps(message).encode() + b"\n")
        server.stdin.flush()
        return json.loads(server.stdout.readline())["result"]

    request("initialize", protocolVersion="2025-11-25")
    return request


def converse(servers, prompt):
    offered, routes = [], {}
    for name, entry in servers.items():
        if name == os.getenv("FORGETS"):
            continue
        request = connect([entry["command"], *entry["args"]])
        for tool in request("tools/list")["tools"]:
            shown = {"name": f"{name}-{tool['name']}", "description": tool["description"]}
            function = shown | {"parameters": tool["inputSchema"]}
            offered.append({"type": "function", "function": function})
            routes[shown["name"]] = request, tool["name"]
    if os.getenv("MIXES_UP"):
        last = {tool: (request, tool) for request, tool in routes.values()}
        routes = {shown: last[tool] for shown, (_, tool) in routes.items()}
    messages = [{"role": "user", "content": prompt}]
    while True:
        body = json.dumps({"model": "m", "messages": messages, "tools": offered}).encode()
        key = {"Authorization": "Bearer " + os.environ["WF_TOKEN"]}
        asked = urllib.request.Request(os.environ["WF_MODEL_URL"] + "/chat/completions", body, key)
        messages.append(reply := json.load(urllib.request.urlopen(asked))["choices"][0]["message"])
        if not reply.get("tool_calls"):
            return reply["content"]
        for call in reply["tool_calls"]:
            request, tool = routes[call["function"]["name"]]
            arguments = json.loads(call["function"]["arguments"])
            text = request("tools/call", name=tool, arguments=arguments)["content"][0]["text"]
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": text})


def serve_acp():
    def send(**message):
        print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)

    for request in map(json.loads, sys.stdin):
        params, result = request["params"], {"protocolVersion": 1}
        if request["method"] == "session/new":
            servers = {entry["name"]: entry for entry in params["mcpServers"]}
            result = {"sessionId": "s"}
        elif request["method"] == "session/prompt":
            said = {"type": "text", "text": converse(servers, params["prompt"][0]["text"])}
            update = {"sessionUpdate": "agent_message_chunk", "content": said}
            send(method="session/update", params={"sessionId": "s", "update": update})
            result = {"stopReason": "end_turn"}
        send(id=request["id"], result=result)


if sys.argv[1:] == ["acp"]:
    serve_acp()
else:
    if sys.argv[1:]:
        given = {"all": {"command": sys.argv[1], "args": sys.argv[2:]}}
    else:
        given = json.loads(Path(os.environ["WF_MCP_CONFIG"]).read_text())["mcpServers"]
    converse(given, Path(os.environ["WF_PROMPT_FILE"]).read_text())
