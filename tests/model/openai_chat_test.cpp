#include "model/wire.hpp"

using namespace wfcore;
using namespace wfcore::test;

namespace {
const ModelApi& chat() {
  return api_named("openai-chat");
}
} // namespace

TEST_CASE("Chat: every role and both forms of content are read") {
  const ModelRequest request = chat().decode(parse_json(R"({
    "model": "m", "stream": true, "stream_options": {"include_usage": true},
    "tools": [{"type": "function", "function": {"name": "f", "parameters": {"type": "object"}}},
              {"type": "custom", "custom": {"name": "patch"}}],
    "messages": [
      {"role": "developer", "content": "rules"},
      {"role": "user", "content": [{"type": "text", "text": "hi"}, {"type": "image_url"}]},
      {"role": "assistant", "content": null, "tool_calls": [
        {"id": "a", "type": "function", "function": {"name": "f", "arguments": "{\"x\": 1}"}},
        {"id": "b", "type": "function", "function": {"name": "f", "arguments": "{oops"}},
        {"id": "c", "type": "custom", "custom": {"name": "patch", "input": "12"}}]},
      {"role": "tool", "tool_call_id": "a", "content": "A"},
      {"role": "tool", "tool_call_id": "b", "content": [{"type": "text", "text": "B"}]}]})"));
  CHECK(request.stream_usage);
  REQUIRE(tool_names(request) == Strings{"f", "patch"});
  CHECK(request.tools[1].kind == ToolKind::freeform);
  CHECK(transcript(request) == Strings{"system: rules", "user: hi",
                                       R"(assistant: <a f {"x":1}><b f "{oops"><c patch "12">)",
                                       "tool a: A", "tool b: B"});
}

TEST_CASE("Chat: a result needs its call's id and arguments must be text") {
  CHECK(refusal_of(chat(), R"({"model": "m", "messages": [{"role": "tool", "content": "A"}]})") ==
        "messages[0].tool_call_id: is required");
  CHECK(refusal_of(chat(), R"({"model": "m", "messages": [{"role": "assistant", "tool_calls":
    [{"id": "a", "type": "function", "function": {"name": "f", "arguments": {}}}]}]})") ==
        "messages[0].tool_calls[0].function.arguments: must be a string");
}

TEST_CASE("Chat: a request holds at most 128 tools") {
  json::value body = parse_json(R"({"model":"m", "messages": [{"role":"user", "content":"x"}]})");
  const json::value tool = parse_json(R"({"type": "function", "function": {"name": "f"}})");
  body.as_object()["tools"] = json::array(128, tool);
  CHECK(chat().decode(body).tools.size() == 128);
  body.as_object()["tools"] = json::array(129, tool);
  CHECK_CONTAINS(refusal_of(chat(), dump(body)), "has 129 tools");
}

TEST_CASE("Chat: a plain reply gives its calls and why it stopped") {
  const json::value body = chat().encode({}, {.calls = {{"a", {.name = "f"}, "{oops"}}});
  CHECK(body.at_pointer("/choices/0/finish_reason") == "tool_calls");
  CHECK(body.at_pointer("/choices/0/message") == parse_json(R"({
    "role": "assistant", "content": null, "refusal": null, "tool_calls":
    [{"id": "a", "type": "function", "function": {"name": "f", "arguments": "{oops"}}]})"));
  const json::value last =
      chat().encode({.messages = {{.text = std::string(4000, 'x')}}}, {.text = "bye"});
  CHECK(last.at_pointer("/choices/0/finish_reason") == "stop");
  CHECK(last.at("usage") ==
        parse_json(R"({"prompt_tokens": 1001, "completion_tokens": 1, "total_tokens": 1002})"));
}

TEST_CASE("Chat: a stream's pieces add up to the reply and usage comes only on request") {
  const ModelReply reply = reply_with_calls();
  const std::string stream = chat().encode_events({}, reply);
  const auto events = events_of(stream);
  CHECK(stream.ends_with("data: [DONE]\n\n"));
  CHECK(joined(events, "/choices/0/delta/content") == long_text);
  CHECK(joined(events, "/choices/0/delta/tool_calls/0/function/name") == "sendlist");
  CHECK(joined(events, "/choices/0/delta/tool_calls/0/function/arguments") ==
        dump(reply.calls[0].arguments) + "{}");
  CHECK(events.at(events.size() - 2).at_pointer("/choices/0/delta/tool_calls/0/index") == 1);
  CHECK(joined(events, "/choices/0/finish_reason") == "tool_calls");
  CHECK_FALSE(contains(stream, "usage"));
  const json::value last = events_of(chat().encode_events({.stream_usage = true}, reply)).back();
  CHECK(array_at(last, "choices").empty());
  CHECK(integer_at(last.at("usage"), "total_tokens") > 0);
}
