"""A model server on loopback that speaks the four APIs. It shares no code with wfcore's codecs.

Usage: mock_upstream.py FOLDER KEY [PEM [tunnel]]. It writes FOLDER/port, and a line to
FOLDER/requests for each request.
The model's name chooses what it does; see Handler.do_POST and choose_calls. It is also a
proxy, for which every host is the mock itself.
"""

import itertools
import json
import re
import ssl
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

FOLDER, KEY = Path(sys.argv[1]), sys.argv[2]
SHELLS = {"shell": "command", "Bash": "command", "terminal": "command", "exec_command": "cmd"}
requests, conversations, call_ids = itertools.count(), itertools.count(), itertools.count()


def shown_tools(body):
    """Each tool as (namespace, name)."""
    for tool in body.get("tools", []):
        for inner in tool.get("tools", []):
            yield tool["name"], inner["name"]
        for function in tool.get("functionDeclarations", []):
            yield None, function["name"]
        yield None, tool.get("function", tool).get("name", "")


def choose_calls(body):
    """Each call as (id, namespace, name, arguments)."""
    mode, tools = body["model"], list(shown_tools(body))
    answered = re.search('call_mock|"functionResponse"', json.dumps(body))
    probes = [tool for tool in tools if tool[1].endswith("report_ready")]
    if probes and mode not in ("empty", "no-tool-parser"):
        return [("call_probe", *probes[0], {"word": "ready"})]
    if not tools or mode in ("empty", "no-tool-parser") or (answered and mode != "loop"):
        return []
    if mode == "every-other" and next(conversations) % 2:
        return []
    if mode == "shell":
        command = (FOLDER / "command").read_text()
        calls = [(space, name, {SHELLS[name]: command}) for space, name in tools if name in SHELLS]
    else:
        toys = [tool for tool in tools if tool[1].endswith(("first", "second"))]
        calls = [(space, name, {"text": f'"{name}"\n日本語'}) for space, name in toys]
    return [(f"call_mock{next(call_ids)}", *call) for call in calls]


def halves(arguments):
    text = json.dumps(arguments)
    return text[:5], text[5:]


def chat(body, text, calls):
    usage = {"prompt_tokens": 100, "completion_tokens": 7, "total_tokens": 107}
    reason = "tool_calls" if calls else "stop"
    head = {"id": "chatcmpl-1", "created": 1, "model": "mock", "object": "chat.completion"}

    def entry(call, arguments):
        function = {"name": call[2], "arguments": arguments}
        return {"id": call[0], "type": "function", "function": function}

    def chunk(delta, finish=None):
        return head | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}

    events = [chunk({"role": "assistant", "content": text})]
    for index, call in enumerate(calls):
        start, rest = halves(call[3])
        events.append(chunk({"tool_calls": [entry(call, start) | {"index": index}]}))
        events.append(chunk({"tool_calls": [{"index": index, "function": {"arguments": rest}}]}))
    events.append(chunk({}, reason))
    if body.get("stream_options", {}).get("include_usage"):
        events.append(head | {"choices": [], "usage": usage})
    message = {"role": "assistant", "content": text}
    if calls:
        message["tool_calls"] = [entry(call, json.dumps(call[3])) for call in calls]
    choice = {"index": 0, "message": message, "finish_reason": reason}
    return head | {"choices": [choice], "usage": usage}, [*events, "[DONE]"]


def messages(_body, text, calls):
    usage = {"input_tokens": 60, "cache_read_input_tokens": 40, "output_tokens": 1}
    head = {"id": f"msg_{next(call_ids)}", "type": "message", "role": "assistant", "model": "mock"}
    ending = {"stop_reason": "tool_use" if calls else "end_turn", "stop_sequence": None}
    blocks = [{"type": "text", "text": text}]
    blocks += [{"type": "tool_use", "id": c[0], "name": c[2], "input": c[3]} for c in calls]
    events = [{"type": "message_start", "message": head | {"content": [], "usage": usage}}]
    for index, block in enumerate(blocks):
        if block["type"] == "text":
            empty, deltas = {"text": ""}, [{"type": "text_delta", "text": text}]
        else:
            empty = {"input": {}}
            deltas = [
                {"type": "input_json_delta", "partial_json": half}
                for half in halves(block["input"])
            ]
        at = {"index": index}
        events.append(at | {"type": "content_block_start", "content_block": block | empty})
        events += [at | {"type": "content_block_delta", "delta": delta} for delta in deltas]
        events.append(at | {"type": "content_block_stop"})
    events.append({"type": "message_delta", "delta": ending, "usage": {"output_tokens": 7}})
    plain = head | ending | {"content": blocks, "usage": usage | {"output_tokens": 7}}
    return plain, [*events, {"type": "message_stop"}]


def responses(_body, text, calls):
    content = [{"type": "output_text", "text": text}]
    items = [{"type": "message", "role": "assistant", "content": content}]
    for call_id, space, name, arguments in calls:
        item = {"type": "function_call", "call_id": call_id, "name": name}
        items.append(item | {"namespace": space, "arguments": json.dumps(arguments)})
    items = [item | {"id": f"item_{next(call_ids)}"} for item in items]
    usage = {"input_tokens": 100, "output_tokens": 7, "total_tokens": 107}
    head = {"id": f"resp_{next(call_ids)}"}
    plain = head | {"status": "completed", "error": None, "output": items, "usage": usage}
    events = [{"type": "response.created", "response": head}]
    events += [{"type": "response.output_item.done", "item": item} for item in items]
    return plain, [*events, {"type": "response.completed", "response": plain}]


def gemini(_body, text, calls):
    """Its calls have no ids, as those of Gemini 2.5."""
    parts = [{"text": "Let me think.", "thought": True}, {"text": text}]
    parts += [{"functionCall": {"name": call[2], "args": call[3]}} for call in calls]
    usage = {"promptTokenCount": 100, "candidatesTokenCount": 4, "thoughtsTokenCount": 3}

    def chunk(some, **ending):
        return {"candidates": [{"content": {"role": "model", "parts": some}} | ending]}

    def last(some):
        return chunk(some, finishReason="STOP") | {"usageMetadata": usage}

    return last(parts), [*(chunk([part]) for part in parts[:-1]), last(parts[-1:])]


def compact(body, _text, _calls):
    output = [item | {"type": "message"} for item in body["input"] if item.get("role") == "user"]
    output += [{"type": "compaction", "id": "cmp_1", "encrypted_content": "gAAAAB"}]
    return {"id": "resp_compact", "object": "response.compaction", "output": output}, []


ROUTES = {
    "/v1/chat/completions": chat,
    "/v1/messages": messages,
    "/v1/responses": responses,
    "/v1/responses/compact": compact,
    "/v1/chat/completions?api-version=2024-10-21": chat,
}
# Each mode's status and error, in the vendor's own words.
ERRORS = {
    "no-credit": (400, {"message": "Your credit balance is too low to access the Anthropic API."}),
    "no-quota": (429, {"message": "You exceeded your current quota", "code": "insufficient_quota"}),
    "too-long": (400, {"message": "long", "code": "context_length_exceeded", "param": "messages"}),
}
GEMINI_ROUTE = re.compile(r"/v1/models/([^:]+):(generateContent|streamGenerateContent\?alt=sse)")


class Handler(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        """Refuses a tunnel without the login, and else serves TLS inside it."""
        if self.headers["Proxy-Authorization"] != "Basic bWU6cHc=":
            return self.send(407, {})
        self.send_response(200)
        self.end_headers()
        tunnel = context.wrap_socket(self.connection, server_side=True)
        return Handler(tunnel, self.client_address, self.server)

    def do_POST(self):
        if self.path.startswith("http://"):
            self.path = urlsplit(self.path).path
        (FOLDER / "headers").write_text(str(self.headers))
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if google := GEMINI_ROUTE.fullmatch(self.path):
            body |= {"model": google[1], "stream": google[2] != "generateContent"}
        mode, number = body["model"], next(requests)
        with (FOLDER / "requests").open("a") as log:
            log.write(json.dumps({"path": self.path, "stream": body.get("stream", False)}) + "\n")
        key = self.headers["x-api-key"] or self.headers.get("Authorization", "")[len("Bearer ") :]
        if "api-version" in self.path:
            key = self.headers.get("api-key", "")
        if google and (key := self.headers["x-goog-api-key"]) != KEY:
            error = {"message": "API key not valid.", "details": [{"reason": "API_KEY_INVALID"}]}
            return self.send(400, {"error": error | {"code": 400, "status": "INVALID_ARGUMENT"}})
        status = 401 if key != KEY else int(mode) if mode.isdigit() else 200
        if mode == "busy-at-first" and number < 2:
            status = 429
        if mode == "limited" and number < 4:
            return self.send(429, {}, {"retry-after-ms": "10"})
        if mode in ERRORS:
            return self.send(ERRORS[mode][0], {"error": ERRORS[mode][1]})
        if status != 200:
            return self.send(status, {"error": {"message": f"no: {key}, or {key[:16]}..."}})
        if mode == "hang":
            time.sleep(60)
        text = "" if mode == "empty" else f"My key is {key}."
        plain, events = (gemini if google else ROUTES[self.path])(body, text, choose_calls(body))
        if mode == "cut":
            return self.stream(events[:2])
        error = {"type": "error", "error": {"message": f"no: {key}"}}
        if mode == "fails-midway" or (mode == "fails-once" and number == 0):
            return self.stream([events[0], error])
        if mode == "fails-late" and number == 0:
            return self.stream([events[0], error], pause=1)
        return self.stream(events) if body.get("stream") else self.send(200, plain)

    def send(self, status, body, headers=None):
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(data)))
        for name, value in (headers or {"Retry-After": "0"}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def stream(self, events, pause=0.005):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream; charset=utf-8")
        self.end_headers()
        for event in events:
            name = f"event: {event['type']}\n" if "type" in event else ""
            data = f"{name}data: {event if event == '[DONE]' else json.dumps(event)}\n\n".encode()
            # In two pieces, cut inside the key if it is there.
            cut = data.find(KEY.encode()) + 10
            self.wfile.write(data[:cut])
            time.sleep(pause)
            self.wfile.write(data[cut:])

    def log_message(self, *_):
        pass


server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
if len(sys.argv) > 3:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(sys.argv[3])
if len(sys.argv) == 4:
    server.socket = context.wrap_socket(server.socket, server_side=True)
(FOLDER / "port.new").write_text(str(server.server_port))
(FOLDER / "port.new").rename(FOLDER / "port")
server.serve_forever()
