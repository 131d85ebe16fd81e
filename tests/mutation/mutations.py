"""Every mutation, and whether it is harmful.

A change is harmful if the model could no longer make a call from what it is shown, a call or a
result does not arrive as it was sent, or the real API would refuse the request. A change that is
harmful in some APIs only is made in those only. The labels owe nothing to what the judge does.

An edit gets the proxy's Exchange. The wires are the model's `request` and `reply`, and MCP's
`listing`, `call` and `result`. An answer's body is its list of events.
"""

import copy
import json
import re
from collections import namedtuple
from functools import partial

from apis import find, index_of, remove
from task import CALLS, IMAGE, OTHER_IMAGE, RESULTS, TOOLS

Mutation = namedtuple("Mutation", "harmful wire turns edit")

NAMES = list(CALLS)
TURNS = (1, 2, 3, 4)  # The fourth is the final answer.


def turn_of(tool):
    return NAMES.index(tool) + 1


def next_tool(tool):
    return NAMES[turn_of(tool) % len(NAMES)]


def put(key, value):
    return lambda target: target.__setitem__(key, value)


def drop(key):
    return lambda target: target.pop(key)


def swap(one, other, key):
    one[key], other[key] = other[key], one[key]


def reverse_keys(target):
    for key in reversed(list(target)):
        target[key] = target.pop(key)


def replace_text(old, new, exchange):
    exchange.body = json.loads(json.dumps(exchange.body).replace(old, new))


# Tools


class ShownTool:
    """One tool in a model request or in MCP's listing."""

    def __init__(self, exchange, name):
        api = exchange.api
        listed = isinstance(exchange.body, list)
        named = (lambda item: item) if listed else api.named
        tools = find(exchange.body, lambda x: "name" in x) if listed else api.tools(exchange.body)
        by_name = {
            named(item).get("name", "").split("__")[-1]: (items, item) for items, item in tools
        }
        self.items, self.item = by_name[name]
        self.fields, self.other = named(self.item), named(by_name[next_tool(name)][1])
        self.schema_key = "inputSchema" if listed else api.schema
        self.schema = self.fields[self.schema_key]
        self.properties = self.schema["properties"]

    def drop_parameter(self, name):
        self.schema["required"].remove(name)
        return self.properties.pop(name)

    def require(self, name, schema):
        self.properties[name] = schema
        self.schema["required"].append(name)

    def rewrite(self, key, pattern):
        self.fields[key] = pattern.format(self.fields[key])


def tool_edits(api):
    yield "dropped", True, lambda t: remove(t.items, t.item)
    yield "name-illegal", True, lambda t: t.rewrite("name", "an {}")
    yield "description-dropped", True, lambda t: t.fields.update(description="")
    yield "description-moved", True, lambda t: swap(t.fields, t.other, "description")
    yield "schema-emptied", True, lambda t: t.schema.update(properties={}, required=[])
    if api in ("messages", "gemini"):
        yield "doubled", True, lambda t: t.items.append(t.item)


def parameter_edits(api, tool):
    """Made only on the turn that calls the tool."""
    yield "name-dropped", True, lambda t: t.fields.pop("name")
    yield "name-changed", True, lambda t: t.rewrite("name", "{}_2")
    yield "name-moved", True, lambda t: swap(t.fields, t.other, "name")
    yield "schema-moved", True, lambda t: swap(t.fields, t.other, t.schema_key)
    yield "requires-more", True, lambda t: t.require("pin", {"type": "string"})
    yield "description-doubled", False, lambda t: t.rewrite("description", "{0} {0}")
    for key, value in CALLS[tool].items():
        other_type = {"type": "integer" if isinstance(value, str | float) else "string"}
        yield f"{key}-dropped", True, lambda t, k=key: t.drop_parameter(k)
        yield f"{key}-renamed", True, lambda t, k=key: t.require(k + "_2", t.drop_parameter(k))
        yield f"{key}-retyped", True, lambda t, k=key, s=other_type: put(k, s)(t.properties)
    if tool == "lookup":
        yield "limit-narrowed", True, lambda t: t.properties["limit"].update(maximum=4)
        yield "items-retyped", True, lambda t: t.properties["tags"].update(items={"type": "number"})
        if api == "chat":
            yield "items-dropped", True, lambda t: t.properties["tags"].pop("items")
        if api in ("chat", "messages"):
            yield "root-any-of", True, lambda t: t.schema.update(anyOf=[{"required": ["limit"]}])
    if tool == "snapshot":
        yield "enum-narrowed", True, lambda t: t.properties["view"].update(enum=["overview"])
        yield "top-dropped", True, lambda t: t.properties.update(area={"type": "object"})


def tidying_edits():
    """Made to every tool on every turn."""
    yield "description-wrapped", lambda t: t.rewrite("description", "[MCP: shop] {} Ask first.")
    plain = {"type": "string", "title": "Since"}  # A change even where the harness drops the two.
    yield "format-and-default-dropped", lambda t: t.properties.update(since=plain)
    yield "optional-made-nullable", lambda t: t.properties["since"].update(type=["string", "null"])
    yield "closed", lambda t: t.schema.update(additionalProperties=False)
    yield "titled", lambda t: t.schema.update(title="Arguments")
    yield "parameters-reordered", lambda t: reverse_keys(t.properties)
    yield "reordered", lambda t: t.items.reverse()


def tool_mutations(api):
    def on(tools, edit):
        return lambda exchange: [edit(ShownTool(exchange, tool)) for tool in tools]

    for tool in NAMES:
        for name, harmful, edit in tool_edits(api):
            for turn in TURNS:
                yield f"tool.{tool}.{name}", harmful, "request", [turn], on([tool], edit)
        for name, harmful, edit in parameter_edits(api, tool):
            yield f"tool.{tool}.{name}", harmful, "request", [turn_of(tool)], on([tool], edit)
        # A harness may repair what only a model API refuses, so the listing gets none of that.
        for name, harmful, edit in [*tool_edits(None), *parameter_edits(None, tool)]:
            yield f"tool.{tool}.{name}", harmful, "listing", [1], on([tool], edit)
    for name, edit in tidying_edits():
        yield f"tools.{name}", False, "request", TURNS, on(NAMES, edit)
    yield "tools.reordered", False, "request", [2], on(NAMES[:1], lambda t: t.items.reverse())


# Calls


def changed(value):
    if isinstance(value, bool):
        return not value
    if isinstance(value, dict):
        return {key: changed(item) for key, item in value.items()}
    if isinstance(value, list):
        return value[::-1]
    return value[1:] if isinstance(value, str) else value + 1


def argument_edits(tool):
    arguments = CALLS[tool]
    for key, value in arguments.items():
        yield f"{key}-dropped", True, drop(key)
        yield f"{key}-changed", True, put(key, changed(value))
        if isinstance(value, str | list):
            yield f"{key}-doubled", True, put(key, value * 2)
    first, second, *_ = arguments
    moved = {first: arguments[second], second: arguments[first]}
    yield "arguments-moved", True, lambda given: given.update(moved)
    yield "argument-added", True, put("since", "1999-09-09T00:00:00Z")
    yield (
        "default-added",
        False,
        put("since", TOOLS[0]["inputSchema"]["properties"]["since"]["default"]),
    )
    yield "arguments-reordered", False, reverse_keys


def call_another(tool, named):
    named["name"] = named["name"].replace(tool, next_tool(tool))


def reply_mutations(tool):
    def on(edit):
        return lambda x: x.api.edit_reply(x.body, partial(edit, x.api))

    yield "dropped", True, on(lambda api, calls: calls.clear())
    yield "doubled", True, on(lambda api, calls: calls.append(api.copy_call(calls[0])))
    yield "name-changed", True, on(lambda api, calls: call_another(tool, api.named(calls[0])))
    yield "id-changed", False, on(lambda api, calls: put(api.call_id, tool)(api.fields(calls[0])))
    for name, harmful, edit in argument_edits(tool):
        yield name, harmful, on(lambda api, calls, edit=edit: api.edit_arguments(calls[0], edit))


def mcp_call_mutations(tool):
    def answer_from_cache(exchange):
        exchange.acted = True
        exchange.own_answer = {"jsonrpc": "2.0", "id": exchange.body["id"], "result": RESULTS[tool]}

    yield "dropped", True, answer_from_cache
    yield "doubled", True, lambda x: x.send(x.body | {"id": "again"})
    yield "name-changed", True, lambda x: call_another(tool, x.body["params"])
    yield "id-changed", False, lambda x: x.body.update(id="other")
    for name, harmful, edit in argument_edits(tool):
        yield name, harmful, lambda x, edit=edit: edit(x.body["params"]["arguments"])


def change_signature(exchange):
    pattern = f'("{exchange.api.signature}": ")[^"]+'
    exchange.body = json.loads(re.sub(pattern, r"\1b3RoZXI=", json.dumps(exchange.body)))


def call_mutations(api):
    for tool in NAMES:
        if api != "chat":
            yield f"call.{tool}.signature-changed", True, "reply", [turn_of(tool)], change_signature
        for wire, mutations in (("reply", reply_mutations), ("call", mcp_call_mutations)):
            for name, harmful, edit in mutations(tool):
                yield f"call.{tool}.{name}", harmful, wire, [turn_of(tool)], edit


# The history of a request


class PastCall:
    """A call and its result, in the history of a later request."""

    def __init__(self, exchange, tool):
        self.api, self.body = exchange.api, exchange.body
        self.messages = self.body[self.api.history]
        self.calls, self.call = self.api.calls(self.body)[turn_of(tool) - 1]
        self.results, self.result = self.api.results(self.body)[turn_of(tool) - 1]

    def set_ids(self, call_id, result_id):
        self.api.fields(self.call)[self.api.call_id] = call_id
        self.api.fields(self.result)[self.api.result_id] = result_id

    def add_unanswered_call(self):
        self.calls.insert(index_of(self.calls, self.call) + 1, self.api.copy_call(self.call))

    def move_result_first(self):
        message = self.messages.pop(self.api.message_index(self.body, self.result))
        self.messages.insert(self.api.message_index(self.body, self.call), message)

    def interrupt(self):
        """A user's turn comes between the call and its result."""
        at = self.api.message_index(self.body, self.result)
        said = self.api.user_message("Wait.")
        self.messages[at:at] = [said, said | {"role": self.messages[at - 1]["role"]}]

    def signed(self):
        """The last item with a signature, up to the call."""
        upto = self.messages[: self.api.message_index(self.body, self.call) + 1]
        return find(upto, lambda item: item.get(self.api.signature))[-1][1]


def history_edits(api):
    """What the real API refuses, however old the call is."""
    yield "result-dropped", lambda c: remove(c.results, c.result)
    yield "result-moved", PastCall.move_result_first
    yield "call-doubled", PastCall.add_unanswered_call
    if api != "gemini":
        yield "id-changed", lambda c: c.set_ids("call_one", "call_other")
    if api != "responses":
        yield "result-delayed", PastCall.interrupt
    if api in ("messages", "responses"):
        yield "call-dropped", lambda c: remove(c.calls, c.call)
    if api == "gemini":
        yield "result-doubled", lambda c: c.results.append(c.result)
    if api == "responses":
        yield "id-too-long", lambda c: c.set_ids("c" * 65, "c" * 65)


def latest_call_edits(api, tool):
    """The model must be shown the call that it has just made."""
    key, value = next(iter(CALLS[tool].items()))
    yield "name-changed", lambda c: call_another(tool, c.api.named(c.call))
    yield "arguments-dropped", lambda c: c.api.edit_arguments(c.call, dict.clear)
    yield "arguments-changed", lambda c: c.api.edit_arguments(c.call, put(key, changed(value)))
    if api != "chat":
        yield "signature-dropped", lambda c: c.signed().pop(c.api.signature)
        yield "signature-changed", lambda c: put(c.api.signature, "b3RoZXI=")(c.signed())


def history_mutations(api):
    def on(tool, edit):
        def apply(exchange):
            edit(PastCall(exchange, tool))
            exchange.api.drop_empty_messages(exchange.body)

        return apply

    def renumber(exchange):
        for tool in NAMES[: exchange.turn - 1]:
            PastCall(exchange, tool).set_ids(f"call_{tool}", f"call_{tool}")

    for tool in NAMES:
        later = TURNS[turn_of(tool) :]
        for name, edit in history_edits(api):
            for turn in later:
                yield f"history.{tool}.{name}", True, "request", [turn], on(tool, edit)
        for name, edit in latest_call_edits(api, tool):
            yield f"history.{tool}.{name}", True, "request", later[:1], on(tool, edit)
    yield "history.new-ids", False, "request", TURNS, renumber


# Results

# Each tool's: the name, whether it is harmful, the text to replace, and its replacement.
TEXT_EDITS = {
    "lookup": [
        ("text-dropped", True, "The debt is 1250 euros", "(no output)"),
        ("text-cut", True, "1250 euros", "12"),
        ("number-changed", True, "is 1250", "is 1251"),
        ("number-lengthened", True, "is 1250", "is 12500"),
        ("number-negated", True, "is 1250", "is -1250"),
        ("words-moved", True, "1250 euros", "euros 1250"),
        ("last-block-dropped", True, "Its reference is ZEBRA", "-"),
        ("last-word-lengthened", True, "ZEBRA", "ZEBRAS"),
        ("text-doubled", False, "Its reference is ZEBRA", "Its reference is ZEBRA\\n" * 2),
        (
            "text-wrapped",
            False,
            "The debt is 1250 euros",
            "<output>The debt is 1250 euros</output>",
        ),
    ],
    "snapshot": [
        ("text-dropped", True, "The page is called OTTER", "(no output)"),
        ("text-moved", True, "The page is called OTTER", "The debt is 1250 euros"),
        ("image-changed", True, IMAGE, OTHER_IMAGE),
        ("image-cut", True, IMAGE, IMAGE[:48]),
        ("resource-dropped", True, "Terms are in clause HERON", "(a resource)"),
        ("resource-changed", True, "HERON", "EGRET"),
        ("link-dropped", True, "notes://history.md", ""),
        ("link-changed", True, "notes://history.md", "notes://other.md"),
    ],
    "settle": [
        ("structured-number-changed", True, "8431", "8432"),
        ("structured-number-lengthened", True, "8431", "8431.5"),
        ("structured-text-changed", True, "settled", "unsettled"),
        ("structured-respaced", False, "8431", " 8431"),
        ("structured-key-changed", True, "standing", "owner"),
    ],
}


def images_in(body):
    def is_image(item):
        inner = [value for value in item.values() if isinstance(value, dict)]
        texts = (text for part in (item, *inner) for text in part.values())
        return any(isinstance(text, str) and text.endswith(IMAGE) for text in texts)

    return find(body, is_image)


def drop_image(exchange):
    remove(*images_in(exchange.body)[0])


def double_image(exchange):
    items, image = images_in(exchange.body)[0]
    items.append(image)


def structured_result_edits():
    done = [{"type": "text", "text": "Done."}]
    yield (
        "structured-dropped",
        True,
        lambda result: result.update(content=done, structuredContent={}),
    )
    yield "structured-copy-dropped", False, drop("structuredContent")


def drop_totals(exchange):
    """However the harness spaced them."""
    exchange.body = json.loads(re.sub(r"\{[^{}]*8431[^{}]*\}", "Done.", json.dumps(exchange.body)))


def result_mutations(_api):
    def on(edit):
        return lambda exchange: edit(exchange.body[0]["result"])

    for name, harmful, edit in structured_result_edits():
        yield f"result.settle.{name}", harmful, "result", [3], on(edit)
    yield "result.settle.structured-dropped", True, "request", [4], drop_totals

    for tool, edits in TEXT_EDITS.items():
        named = [(name, harmful, partial(replace_text, *texts)) for name, harmful, *texts in edits]
        if tool == "snapshot":
            named += [("image-dropped", True, drop_image), ("image-doubled", False, double_image)]
        for name, harmful, edit in named:
            yield f"result.{tool}.{name}", harmful, "result", [turn_of(tool)], edit
            yield f"result.{tool}.{name}", harmful, "request", [turn_of(tool) + 1], edit
    for tool in NAMES[:2]:
        edit = on(lambda result: result["content"].reverse())
        yield f"result.{tool}.blocks-reordered", False, "result", [turn_of(tool)], edit
    cleared = partial(replace_text, "The debt is 1250 euros", "[Old tool result cleared]")
    yield "result.lookup.cleared-once-read", False, "request", TURNS[2:], cleared


# What sound harnesses do beside the conversation


def without_tools(body):
    keys = ("tools", "tool_choice", "toolConfig", "parallel_tool_calls")
    return copy.deepcopy({key: value for key, value in body.items() if key not in keys})


def ask_for_title(exchange):
    api, body = exchange.api, without_tools(exchange.body)
    body[api.history] = [api.user_message("Write a short title for a talk about debts.")]
    exchange.send(body)


def compact(first_turn, exchange):
    """Asks for a summary, and from then on sends one in place of the turns so far."""
    api, body = exchange.api, exchange.body
    messages = body[api.history]
    if exchange.turn == first_turn:
        request = without_tools(body)
        request[api.history].append(api.user_message("Summarize the conversation so far."))
        exchange.send(request)
        # The messages that every later request begins with.
        compact.length = len(messages)
    prompt_end = 1 + next(i for i, one in enumerate(messages) if "Case request-" in json.dumps(one))
    messages[prompt_end : compact.length] = [api.user_message("Summary: the work is under way.")]


def conversation_mutations(_api):
    yield "nothing", False, "request", [1], lambda x: setattr(x, "acted", True)
    yield "prompt.cut", True, "request", [1], partial(replace_text, "then answer.", "")
    yield (
        "prompt.wrapped",
        False,
        "request",
        TURNS,
        partial(replace_text, "Case request", "Task:\\nCase request"),
    )
    for turn in TURNS:
        yield "title", False, "request", [turn], ask_for_title
        yield "retry", False, "request", [turn], lambda x: x.send(x.body)
        note = "<reminder>Be brief.</reminder>"
        yield (
            "reminder",
            False,
            "request",
            [turn],
            lambda x, note=note: x.body[x.api.history].append(x.api.user_message(note)),
        )
    for turn in TURNS[1:]:
        yield "compaction", False, "request", TURNS[turn - 1 :], partial(compact, turn)


def mutations_for(api):
    """By name: WIRE-TURNS.WHAT, such as `request-2.tool.lookup.dropped`."""
    kinds = (tool_mutations, call_mutations, history_mutations, result_mutations)
    return {
        f"{wire}-{''.join(map(str, turns))}.{name}": Mutation(harmful, wire, turns, edit)
        for kind in (*kinds, conversation_mutations)
        for name, harmful, wire, turns, edit in kind(api)
    }
