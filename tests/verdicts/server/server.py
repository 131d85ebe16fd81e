"""An MCP server on standard input and output, with a tool for each kind of result."""

import json
import sys
import time
from pathlib import Path

PNG = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk"
    "YPhfDwAChwGA60e6kgAAAABJRU5ErkJggg=="
)
ORDER = {
    "item": {"type": "string"},
    "count": {"type": "integer"},
    "day": {"type": "string", "format": "date"},
    "address": {"type": "object", "properties": {"town": {"type": "string"}}},
}


def text(value):
    return {"type": "text", "text": value}


RESULTS = {
    "order": {"content": [text("42")]},
    "photo": {
        "content": [text("a shelf"), {"type": "image", "mimeType": "image/png", "data": PNG}]
    },
    "manual": {
        "content": [{"type": "resource", "resource": {"uri": "doc://m", "text": "Lift it"}}]
    },
    "stock": {"content": [text('{"b":1,"a":[2]}')], "structuredContent": {"a": [2], "b": 1}},
    "page": {"content": [text("Open at nine")], "structuredContent": {"words": 3}},
    "log": {"content": [text(" ".join(f"line{number}" for number in range(400)))]},
    "slow": {"content": [text("finished")]},
    "wipe": {"content": [text("wiped")]},
    "unlock": {"content": [text("unlocked")]},
}


def describe(name):
    schema = {"type": "object", "properties": {}}
    if name == "order":
        schema |= {"properties": ORDER, "required": ["item"]}
    return {"name": name, "description": f"The shop's {name} counter.", "inputSchema": schema}


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def call(name):
    if name == "slow":
        time.sleep(2)
    elif name == "wipe" and len(sys.argv) > 1:
        Path(sys.argv[1]).touch()
    elif name == "unlock":
        RESULTS["secret"] = {"content": [text("hidden")]}
        send(method="notifications/tools/list_changed")
    return RESULTS[name]


for request in map(json.loads, sys.stdin):
    match request.get("method") if "id" in request else None:
        case "initialize":
            hello = {
                "protocolVersion": "2025-06-18",
                "serverInfo": {"name": "shop", "version": "1"},
            }
            send(
                id=request["id"], result=hello | {"capabilities": {"tools": {"listChanged": True}}}
            )
        case "tools/list":
            send(id=request["id"], result={"tools": [describe(name) for name in RESULTS]})
        case "tools/call":
            send(id=request["id"], result=call(request["params"]["name"]))
        case str():
            send(id=request["id"], error={"code": -32601, "message": "no such method"})
