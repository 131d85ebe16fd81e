"""Stands in for your agent: it offers the MCP tools to the model, and runs the model's calls."""

import itertools
import json
import os
import sys
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Json = dict[str, Any]

request_ids = itertools.count(1)


def post(url: str, body: Json) -> Any:
    headers = {
        "Authorization": f"Bearer {os.environ['AGENT_TOKEN']}",
        "Content-Type": "application/json",
        "Accept": "application/json, text/event-stream",
    }
    request = urllib.request.Request(url, json.dumps(body).encode(), headers)
    with urllib.request.urlopen(request) as response:
        return json.loads(response.read() or "null")


def rpc(url: str, method: str, **params: object) -> Any:
    message = {"jsonrpc": "2.0", "id": next(request_ids), "method": method, "params": params}
    return post(url, message)["result"]


def list_tools(url: str) -> Iterator[Json]:
    client = {"name": "agent", "version": "0.1.0"}
    rpc(url, "initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
    post(url, {"jsonrpc": "2.0", "method": "notifications/initialized"})
    page = rpc(url, "tools/list")
    yield from page["tools"]
    while "nextCursor" in page:
        page = rpc(url, "tools/list", cursor=page["nextCursor"])
        yield from page["tools"]


def as_function(name: str, tool: Json) -> Json:
    function = {"name": name, "description": tool["description"], "parameters": tool["inputSchema"]}
    return {"type": "function", "function": function}


def run_call(tools: dict[str, tuple[str, Json]], function: Json) -> str:
    if function["name"] not in tools:
        return f"There is no tool {function['name']}."
    url, tool = tools[function["name"]]
    result = rpc(url, "tools/call", name=tool["name"], arguments=json.loads(function["arguments"]))
    return "\n".join(block.get("text", "") for block in result["content"])


def main() -> None:
    settings = json.loads((Path.home() / "agent.json").read_text())
    tools = {
        f"mcp__{server}__{tool['name']}": (url, tool)
        for server, url in settings["mcp_servers"].items()
        for tool in list_tools(url)
    }
    messages = [{"role": "user", "content": sys.stdin.read()}]
    body: Json = {"model": settings["model"], "messages": messages}
    if tools:
        body["tools"] = [as_function(name, tool) for name, (_, tool) in tools.items()]
    while True:
        said = post(settings["model_url"] + "/chat/completions", body)["choices"][0]["message"]
        if len(messages) == 1 and not said.get("tool_calls") and not said.get("content"):
            sys.exit("The model said nothing and did nothing.")
        messages.append(said)
        if not said.get("tool_calls"):
            print(said["content"])
            return
        for call in said["tool_calls"]:
            result = run_call(tools, call["function"])
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})


main()
