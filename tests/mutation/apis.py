"""Where each model API keeps its tools, calls and results. Shares no code with wfcore's codecs."""

import copy
import json


def find(value, wanted):
    """Each (list, item) in a JSON value whose item is an object that `wanted` accepts."""
    found = []
    children = value.values() if isinstance(value, dict) else value
    for child in children if isinstance(value, dict | list) else []:
        if isinstance(value, list) and isinstance(child, dict) and wanted(child):
            found.append((value, child))
        else:
            found += find(child, wanted)
    return found


def index_of(items, item):
    return next(index for index, other in enumerate(items) if other is item)


def remove(items, item):
    del items[index_of(items, item)]


class Api:
    """A `call` or `result` is a list's item. `fields` gives the object with its id and name."""

    history = "messages"
    schema = "parameters"
    call_id = "id"
    arguments = "arguments"
    arguments_are_text = False

    def fields(self, item):
        return item

    def named(self, item):
        """The object with the name of a tool or call."""
        return self.fields(item)

    def tools(self, body):
        return find(body["tools"], lambda item: self.schema in self.named(item))

    def calls(self, body):
        return find(body[self.history], self.is_call)

    def results(self, body):
        return find(body[self.history], self.is_result)

    def user_message(self, text):
        return {"role": "user", "content": text}

    def message_index(self, body, item):
        """Which message of the history is or holds `item`."""
        messages = body[self.history]
        return next(i for i, one in enumerate(messages) if find([one], lambda x: x is item))

    def edit_arguments(self, call, edit):
        named = self.named(call)
        given = named[self.arguments]
        arguments = json.loads(given) if self.arguments_are_text else given
        edit(arguments)
        named[self.arguments] = json.dumps(arguments) if self.arguments_are_text else arguments

    def copy_call(self, call):
        twin = copy.deepcopy(call)
        self.fields(twin)[self.call_id] = "call_twin"
        return twin

    def drop_empty_messages(self, body):
        for message in body[self.history]:
            if message.get("tool_calls") == []:
                del message["tool_calls"]
        body[self.history] = [
            message
            for message in body[self.history]
            if [] not in (message.get("content"), message.get("parts")) or "type" in message
        ]


class Chat(Api):
    result_id = "tool_call_id"
    arguments_are_text = True

    def named(self, item):
        return item["function"]

    def is_call(self, item):
        return "function" in item

    def is_result(self, item):
        return item.get("role") == "tool"

    def edit_reply(self, events, edit):
        edit(events[0]["choices"][0]["message"]["tool_calls"])


class Messages(Api):
    schema = "input_schema"
    result_id = "tool_use_id"
    arguments = "input"
    signature = "signature"

    def is_call(self, item):
        return item.get("type") == "tool_use"

    def is_result(self, item):
        return item.get("type") == "tool_result"

    def edit_reply(self, events, edit):
        start = next(event for event in events if self.is_call(event.get("content_block", {})))
        own = [event for event in events if event.get("index") == start["index"]]
        pieces = (event.get("delta", {}).get("partial_json", "") for event in own)
        calls = [start["content_block"] | {"input": json.loads("".join(pieces))}]
        edit(calls)
        events[:] = [event for event in events if event not in own]
        end = next(event for event in events if event["type"] == "message_delta")
        end["delta"]["stop_reason"] = "tool_use" if calls else "end_turn"
        first_index = 1 + max(event.get("index", -1) for event in events)
        for index, call in enumerate(calls, first_index):
            delta = {"type": "input_json_delta", "partial_json": json.dumps(call["input"])}
            at = events.index(end)
            events[at:at] = [
                start | {"index": index, "content_block": call | {"input": {}}},
                {"type": "content_block_delta", "index": index, "delta": delta},
                {"type": "content_block_stop", "index": index},
            ]


class Responses(Api):
    history = "input"
    call_id = result_id = "call_id"
    arguments_are_text = True
    signature = "encrypted_content"

    def is_call(self, item):
        return item.get("type") == "function_call"

    def is_result(self, item):
        return item.get("type") == "function_call_output"

    def edit_reply(self, events, edit):
        output = events[-1]["response"]["output"]
        calls = [item for item in output if self.is_call(item)]
        output[:] = [item for item in output if not self.is_call(item)]
        edit(calls)
        output += calls
        events[1:-1] = [
            {"type": f"response.output_item.{stage}", "output_index": index, "item": item}
            for index, item in enumerate(output)
            for stage in ("added", "done")
        ]


class Gemini(Api):
    history = "contents"
    schema = "parametersJsonSchema"
    result_id = "id"
    arguments = "args"
    signature = "thoughtSignature"

    def fields(self, item):
        return item.get("functionCall") or item.get("functionResponse") or item

    def is_call(self, item):
        return "functionCall" in item

    def is_result(self, item):
        return "functionResponse" in item

    def user_message(self, text):
        return {"role": "user", "parts": [{"text": text}]}

    def edit_reply(self, events, edit):
        parts, call = find(events, self.is_call)[0]
        calls = [call]
        edit(calls)
        at = index_of(parts, call)
        parts[at : at + 1] = calls


APIS = {"chat": Chat(), "messages": Messages(), "responses": Responses(), "gemini": Gemini()}
