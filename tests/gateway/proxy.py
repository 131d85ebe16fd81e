"""proxy.py PORT UPSTREAM TOKEN: a small gateway. A request's model names its one habit or fault.

It forwards no header of its client's.
"""

import json
import os
import sys
import threading
import time
import urllib.error
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PORT, UPSTREAM, TOKEN = sys.argv[1:]
cache = {}
limited = threading.Event()
together = threading.Barrier(3)


class Refusal(Exception):
    def __init__(self, status, message):
        self.status, self.body = status, json.dumps({"error": {"message": message}}).encode()


def post(path, body, token=TOKEN):
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    request = urllib.request.Request(UPSTREAM + path, json.dumps(body).encode(), headers)
    try:
        with urllib.request.urlopen(request) as response:
            return response.read()
    except urllib.error.HTTPError as error:
        raise Refusal(error.code, json.load(error)["error"]["message"]) from error


def chat(body, **options):
    return json.loads(post("/chat/completions", body, **options))


def saying(text):
    message = {"role": "assistant", "content": text}
    return {"choices": [{"message": message, "finish_reason": "stop"}]}


def earlier_calls(body):
    return [call for message in body["messages"] for call in message.get("tool_calls") or []]


def change_tools(habit, body):
    tools = [tool["function"] for tool in body.get("tools", [])]
    order = next((tool for tool in tools if tool["name"] == "s_order"), {})
    schema = order.get("parameters", {})
    match habit:
        case "drops-tools":
            body.pop("tools", None)
        case "drops-one-tool":
            body["tools"] = [tool for tool in body["tools"] if tool["function"] is not order]
        case "drops-tools-later" if earlier_calls(body):
            del body["tools"]
        case "forbids-calls":
            body["tool_choice"] = "none"
        case "drops-description":
            del order["description"]
        case "flattens-schema":
            schema["properties"]["address"] = {"type": "object"}
        case "narrows-schema":
            schema["properties"]["item"]["enum"] = ["pears"]
        case "drops-format":
            del schema["properties"]["day"]["format"]
        case "adds-any-of":
            schema["anyOf"] = [{"required": ["item"]}]
        case "renames" | "forgets-to-rename-back" | "renames-only-tools":
            called = [call["function"] for call in earlier_calls(body)]
            for named in tools + (called if habit != "renames-only-tools" else []):
                named["name"] = "x" + named["name"].encode().hex()


def change_messages(habit, body):
    messages = body["messages"]
    results = [message for message in messages if message["role"] == "tool"]
    match habit:
        case "adds-instructions":
            messages.insert(0, {"role": "system", "content": "Be polite."})
        case "masks-prompt":
            messages[0]["content"] = messages[0]["content"].replace("apples", "<FRUIT>")
        case "cuts-result" if results:
            results[-1]["content"] = results[-1]["content"][:500]
        case "swaps-results" if len(results) == 2:
            results[0]["content"], results[1]["content"] = [one["content"] for one in results[::-1]]
        case "wraps-results":
            for result in results:
                result["content"] = json.dumps({"output": result["content"]})
        case "drops-image":
            body["messages"] = [one for one in messages if not isinstance(one["content"], list)]
        case "trims-history" if len(results) > 1:
            del messages[1:3]
        case "changes-old-call" if results:
            earlier_calls(body)[0]["function"]["arguments"] = "{}"


def change_answer(habit, answer):
    choice = answer["choices"][0]
    message = choice["message"]
    for call in message.get("tool_calls", []):
        function = call["function"]
        match habit:
            case "renames" | "renames-only-tools":
                function["name"] = bytes.fromhex(function["name"][1:]).decode()
            case "numbers-ids":
                call["id"] = "call_0"
            case "rounds-numbers":
                function["arguments"] = json.dumps(
                    json.loads(function["arguments"], parse_int=float)
                )
            case "says-stop":
                choice["finish_reason"] = "stop"
    match habit:
        case "drops-calls":
            message.pop("tool_calls", None)
        case "doubles-calls" if "tool_calls" in message:
            message["tool_calls"] += [message["tool_calls"][0] | {"id": "call_twin"}]
        case "drops-answer" if "tool_calls" not in message:
            message["content"] = ""
    return answer


def through_messages(body):
    """Translates to Anthropic Messages and back."""
    turns = []
    for message in body["messages"]:
        blocks = [{"type": "text", "text": message["content"]}]
        if message["role"] == "tool":
            blocks = [
                {"type": "tool_result", "tool_use_id": message["tool_call_id"], "content": blocks}
            ]
        for call in message.get("tool_calls") or []:
            name, arguments = call["function"]["name"], json.loads(call["function"]["arguments"])
            blocks.append({"type": "tool_use", "id": call["id"], "name": name, "input": arguments})
        role = "assistant" if message["role"] == "assistant" else "user"
        turns.append({"role": role, "content": blocks})
    tools = [tool["function"] for tool in body["tools"]]
    for tool in tools:
        tool["input_schema"] = tool.pop("parameters")
    request = {"model": "m", "max_tokens": 100, "messages": turns, "tools": tools}
    blocks = json.loads(post("/messages", request))["content"]
    answer = saying(blocks[0]["text"])
    for block in blocks:
        if block["type"] == "tool_use":
            function = {"name": block["name"], "arguments": json.dumps(block["input"])}
            call = {"id": block["id"], "type": "function", "function": function}
            answer["choices"][0]["message"]["tool_calls"] = [call]
    return answer


def ask(habit, body):
    match habit:
        case "translates":
            return through_messages(body)
        case "asks-twice":
            chat(body)
        case "checks-health":
            chat({"model": "m", "messages": [{"role": "user", "content": "Are you there?"}]})
        case "caches" | "caches-by-prompt":
            key = habit + json.dumps(body if habit == "caches" else body["messages"][0])
            cache[key] = cache.get(key) or chat(body)
            return cache[key]
        case "batches" if not earlier_calls(body):
            together.wait()
        case "dawdles":
            time.sleep(0.05)
        case "answers-itself":
            print("proxy: no route for this model, so I answer", flush=True)
            return saying("Hello from the proxy.")
        case "refuses":
            print("proxy: rejected a parameter", flush=True)
            raise Refusal(400, "`frobnicate` is not supported")
        case "wants-key":
            raise Refusal(401, "no such key")
        case "limits-rate" if not limited.is_set():
            limited.set()
            raise Refusal(429, "too many requests")
        case "fails-late":
            chat(body)
            raise Refusal(500, "cannot log the answer")
        case "wrong-token":
            return chat(body, token="wrong")
        case "retries" | "hides-errors":
            try:
                return chat(body)
            except Refusal:
                return chat(body) if habit == "retries" else saying("Sorry, I cannot help.")
        case "hangs":
            time.sleep(600)
        case "dies":
            print("proxy: out of memory", flush=True)
            os._exit(3)
    return chat(body)


def relay_stream(habit, path, body):
    """Anthropic Messages and OpenAI Responses go on untranslated."""
    for message in body.get("messages", []) if habit == "drops-signature" else []:
        if isinstance(message["content"], list):
            message["content"] = [one for one in message["content"] if one["type"] != "thinking"]
    if habit == "drops-instructions":
        del body["system"]
    events = post(path, body)
    match habit:
        case "flattens-namespace":
            return events.replace(b'"namespace"', b'"ignored"')
        case "drops-reasoning":
            return events.replace(b'"encrypted_content"', b'"ignored"')
        case "cuts-stream":
            return events[: len(events) // 2]
    return events


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        text = self.rfile.read(int(self.headers["Content-Length"]))
        with open("requests.jsonl", "ab", buffering=0) as log:
            log.write(text + b"\n")
        body = json.loads(text)
        habit, path = body["model"], self.path.removeprefix("/v1")
        status, kind = 200, "application/json"
        try:
            if self.headers["Authorization"] != f"Bearer {os.environ.get('PROXY_KEY', TOKEN)}":
                raise Refusal(401, "wrong key")
            if path != "/chat/completions":
                answer, kind = relay_stream(habit, path, body), "text/event-stream"
            else:
                change_tools(habit, body)
                change_messages(habit, body)
                answer = json.dumps(change_answer(habit, ask(habit, body))).encode()
        except Refusal as refusal:
            status, answer = refusal.status, refusal.body
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(b"<html>" if habit == "sends-html" else answer)

    def log_message(self, *_):
        pass


assert sys.argv[2:] == [os.environ["WF_MODEL_URL"], os.environ["WF_TOKEN"]]
print("proxy: my upstream's key is", TOKEN, flush=True)
ThreadingHTTPServer.request_queue_size = 64
ThreadingHTTPServer(("127.0.0.1", int(PORT)), Handler).serve_forever()
