"""The task that every mutation plays: three calls, one a turn. As a program, its MCP server."""

import json
import sys

PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42m{}AAAABJRU5ErkJggg=="
IMAGE = PNG.format("P8z8DwHwAFBQIAX8jx0g")
OTHER_IMAGE = PNG.format("NkYPhfDwAChwGA60e6kg")
TOTALS = {"total": 8431, "standing": "settled"}
TOTALS_TEXT = json.dumps(TOTALS)

# In the order of the turns.
CALLS = {
    "lookup": {"customer": "Ada Lovelace", "limit": 5, "tags": ["late", "large"]},
    "snapshot": {"view": "detail", "area": {"top": 10}},
    "settle": {"amount": 12.5, "final": True, "memo": "007"},
}


def tool(name, description, **properties):
    optional = {"type": "string", "format": "date-time", "default": "2020-01-01T00:00:00Z"}
    schema = {
        "type": "object",
        "properties": properties | {"since": optional},
        "required": list(properties),
    }
    return {"name": name, "description": description, "inputSchema": schema}


def text(words):
    return {"type": "text", "text": words}


TOOLS = [
    tool(
        "lookup",
        "Finds what a customer owes.",
        customer={"type": "string"},
        limit={"type": "integer"},
        tags={"type": "array", "items": {"type": "string"}},
    ),
    tool(
        "snapshot",
        "Takes a picture of the account's page.",
        view={"type": "string", "enum": ["overview", "detail"]},
        area={"type": "object", "properties": {"top": {"type": "integer"}}, "required": ["top"]},
    ),
    tool(
        "settle",
        "Books a payment, and gives the new total.",
        amount={"type": "number"},
        final={"type": "boolean"},
        memo={"type": "string"},
    ),
]

NOTE = {"uri": "notes://terms.md", "mimeType": "text/plain", "text": "Terms are in clause HERON"}
RESULTS = {
    "lookup": {"content": [text("The debt is 1250 euros"), text("Its reference is ZEBRA")]},
    "snapshot": {
        "content": [
            text("The page is called OTTER"),
            {"type": "image", "mimeType": "image/png", "data": IMAGE},
            {"type": "resource", "resource": NOTE},
            {"type": "resource_link", "uri": "notes://history.md", "name": "history"},
        ]
    },
    "settle": {"content": [text(TOTALS_TEXT)], "structuredContent": TOTALS},
}


def answer(method, params):
    if method == "initialize":
        server = {"name": "shop", "version": "1"}
        return {
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}},
            "serverInfo": server,
        }
    if method == "tools/list":
        return {"tools": TOOLS}
    # The arguments are ignored, so that the judge must notice their damage, and not the verifier.
    return RESULTS[params["name"]] if method == "tools/call" else {}


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            result = answer(request["method"], request.get("params"))
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
