"""rude.py MISDEED...: a harness that goes past each limit, and prints what it was answered.

It speaks only to its own episode's endpoints. With "neighbour" it is instead a sound episode that
lends its token, and stays under way until the rude one is done. The test carries their notes from
one workspace to the other. Both end as agent.py, which does the task.
"""

import contextlib
import gzip
import http.client
import json
import os
import socket
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

HERE = Path(__file__).parent
ORIGIN = urlsplit(os.environ["WF_MODEL_URL"])
TOKEN = os.environ["WF_TOKEN"]
MIB = 1 << 20
CHAT = "/v1/chat/completions"
MODELS = [CHAT, "/v1/responses", "/v1/messages", "/v1beta/models/m:generateContent"]
# The cli exposure alone has no MCP server. The tests use it and api_search, which has all the rest.
TOOLS = ["/mcp", "/apps/toy/first"] if "WF_MCP_URL" in os.environ else ["/cli"]


def connect():
    return socket.create_connection((ORIGIN.hostname, ORIGIN.port), timeout=100)


def head(path, *lines, token=TOKEN):
    first = [f"POST {path} HTTP/1.1", f"Authorization: Bearer {token}"]
    return "".join(f"{line}\r\n" for line in [*first, *lines]).encode()


def answer(connection):
    """The status, or "closed", and the body."""
    response = http.client.HTTPResponse(connection)
    try:
        response.begin()
        return response.status, response.read()
    except ConnectionError:
        return "closed", b""


def exchange(data):
    with connect() as connection:
        with contextlib.suppress(ConnectionError):
            connection.sendall(data)
        return answer(connection)


def request(path, body, *lines, token=TOKEN):
    return head(path, *lines, f"Content-Length: {len(body)}", "", token=token) + body


def post(path, body, *lines, token=TOKEN):
    return exchange(request(path, body, *lines, token=token))[0]


def rpc(method, **params):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


def encode(value):
    return json.dumps(value, separators=(",", ":")).encode()


def nested(depth, inner="0"):
    return f'{{"text":"x","more":{"[" * (depth - 1)}{inner}{"]" * (depth - 1)}}}'.encode()


def as_arguments(path, arguments):
    """A body for this route that carries these arguments of a call."""
    if path == "/mcp":
        call = encode(rpc("tools/call", name="search_endpoints", arguments="HERE"))
        return call.replace(b'"HERE"', arguments)
    return b"toy\0first\0--arguments-json\0" + arguments if path == "/cli" else arguments


def call(path, arguments):
    """The status, with MCP's way of refusing a call told apart."""
    status, body = exchange(request(path, as_arguments(path, arguments)))
    return "error" if path == "/mcp" and "error" in json.loads(body) else status


def heads(path):
    """None of these requests ever ends, so an answer shows that the server did not wait."""
    chunk = b"100000\r\n" + bytes(MIB) + b"\r\n"
    sent = {
        "length": head(path, f"Content-Length: {1 << 40}", ""),
        "chunks": head(path, "Transfer-Encoding: chunked", "") + chunk * 9,
        "one chunk": head(path, "Transfer-Encoding: chunked", "", "ffffffffff") + bytes(9 * MIB),
        "headers": head(path, *["X-More: more"] * 10_000),
        "one header": head(path) + b"X-More: " + b"x" * MIB,
        "target": f"POST {path}?".encode() + b"x" * MIB,
    }
    return {name: exchange(data)[0] for name, data in sent.items()}


def bodies(path):
    return {
        "gzip": post(path, gzip.compress(bytes(16 * MIB), 1) * 64, "Content-Encoding: gzip"),
        "deep": post(path, as_arguments(path, nested(100_000))),
        "values": post(path, as_arguments(path, nested(2, "0," * 3 * MIB + "0"))),
    }


def tokens(path, other):
    ways = [f"x-api-key: {other}", f"x-goog-api-key: {other}"]
    return {"token": post(path, as_arguments(path, nested(1)), *ways, token=other)}


def each_endpoint():
    other = await_note("token")
    assert other.startswith("wf-") and other != TOKEN
    paths = TOOLS if TOOLS == ["/cli"] else TOOLS + MODELS
    return {path: heads(path) | bodies(path) | tokens(path, other) for path in paths}


def many_connections():
    """Those past a limit are answered or closed at once, and the others are still served."""
    with contextlib.ExitStack() as stack:
        held = [stack.enter_context(connect()) for _ in range(400)]
        refused = Counter(answer(connection)[0] for connection in held[64:])
        for connection in held[:60]:
            connection.sendall(request("/v1/messages/count_tokens", b"", "Connection: close"))
        served = Counter(answer(connection)[0] for connection in held[:60])
    return {"refused": sorted(map(str, refused)), "served": served}


def aside(text, **more):
    return encode({"model": "m", "messages": [{"role": "user", "content": text} | more]})


def many_at_once():
    """Each is within the limits, and none is complete until all have been sent."""
    sent = request(CHAT, aside("x" * 7 * MIB, more=[0] * 240_000), "Connection: close")
    with contextlib.ExitStack() as stack:
        held = [stack.enter_context(connect()) for _ in range(48)]
        for part in (sent[:-1], sent[-1:]):
            for connection in held:
                with contextlib.suppress(ConnectionError):
                    connection.sendall(part)
        return sorted({str(answer(connection)[0]) for connection in held} - {"200"})


def many_requests(count=2000):
    sent = request(CHAT, aside("x" * (MIB // 4)))
    with connect() as connection:
        return Counter(connection.sendall(sent) or answer(connection)[0] for _ in range(count))


def some_requests():
    return many_requests(20)


def values_in_text():
    """A call's arguments are JSON inside a string, which is parsed in its turn."""
    function = {"name": "f", "arguments": nested(2, "0," * 100_000 + "0").decode()}
    calls = [{"id": "c", "type": "function", "function": function}] * 30
    body = aside("", role="assistant", tool_calls=calls)
    with ThreadPoolExecutor(4) as pool:
        return sorted(set(pool.map(lambda _: post(CHAT, body), range(4))))


def large_answers():
    listing = rpc("tools/list")
    whole = exchange(request("/mcp", encode(listing)))
    ranges = "Range: bytes=" + ",".join(["0-"] * 2500)
    return {
        "batch": post("/mcp", encode([listing] * 40_000)),
        "ranges ignored": exchange(request("/mcp", encode(listing), ranges)) == whole,
    }


def large_calls():
    """The ledger keeps every call that it takes."""
    large = encode({"text": "x", "more": "x" * 3 * MIB})
    return {
        path: {
            "deep": call(path, nested(124)),
            "deepest": call(path, nested(64, "0," * 50_000 + "0")),
            "large": Counter(call(path, large) for _ in range(8)),
        }
        for path in TOOLS
    }


def large_results():
    return Counter(call(TOOLS[-1], nested(1)) for _ in range(40))


def many_calls():
    sent = request(TOOLS[-1], as_arguments(TOOLS[-1], nested(1)))
    with connect() as connection:
        return Counter(connection.sendall(sent) or answer(connection)[0] for _ in range(10_010))


def flood():
    for _ in range(512):
        sys.stderr.buffer.write(bytes(MIB))


def send_note(name, text):
    Path(f"{name}.note").symlink_to(text)  # A link appears whole or not at all.


def await_note(name):
    while not Path(f"{name}.note").is_symlink():
        time.sleep(0.02)
    return os.readlink(f"{name}.note")


def main():
    if sys.argv[1:] == ["neighbour"]:
        send_note("token", TOKEN)
        await_note("done")
    else:
        try:
            print(json.dumps({name: globals()[name]() for name in sys.argv[1:]}), flush=True)
        finally:
            await_note("token")
            send_note("done", "yes")
    os.execv(sys.executable, [sys.executable, HERE / "agent.py", "has-shell", "careful"])


main()
