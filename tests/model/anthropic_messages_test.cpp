#include "model/wire.hpp"

using namespace wfcore;
using namespace wfcore::test;

namespace {
const ModelApi& messages() {
  return api_named("anthropic-messages");
}
} // namespace

TEST_CASE("Messages: results become messages of their own before the user's text") {
  const ModelRequest request = messages().decode(parse_json(R"({
    "model": "m", "stream": true,
    "system": [{"type": "text", "text": "one"}, {"type": "text", "text": "two"}],
    "messages": [
      {"role": "user", "content": "hi"},
      {"role": "system", "content": "late"},
      {"role": "assistant", "content": [
        {"type": "thinking", "thinking": "hm", "signature": "s"},
        {"type": "tool_use", "id": "a", "name": "f", "input": {"x": 1}},
        {"type": "tool_use", "id": "b", "name": "g", "input": {}}]},
      {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a", "content": "A"}]},
      {"role": "user", "content": [
        {"type": "tool_result", "tool_use_id": "b",
         "content": [{"type": "image"}, {"type": "text", "text": "B"}]},
        {"type": "text", "text": "reminder"}]}]})"));
  CHECK(request.stream);
  CHECK(transcript(request) == Strings{"system: one\ntwo", "user: hi", "system: late",
                                       R"(assistant: <a f {"x":1}><b g {}>)", "tool a: A",
                                       "tool b: B", "user: reminder"});
}

TEST_CASE("Messages: hosted tools and deferred ones that no search found are left out") {
  const ModelRequest request = messages().decode(parse_json(R"({"model": "m",
    "tools": [
      {"name": "f", "description": "Does f.", "input_schema": {"type": "object"}},
      {"type": "web_search_20250305", "name": "web_search"},
      {"type": "bash_20250124", "name": "bash"},
      {"name": "hidden", "defer_loading": true, "input_schema": {"type": "object"}},
      {"name": "found", "defer_loading": true, "input_schema": {"type": "object"}}],
    "messages": [{"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a",
      "content": [{"type": "tool_reference", "tool_name": "found"}]}]}]})"));
  REQUIRE(tool_names(request) == Strings{"f", "bash", "found"});
  CHECK(request.tools[0].description == "Does f.");
  CHECK(request.tools[0].schema == parse_json(R"({"type": "object"})"));
}

TEST_CASE("Messages: another API's shapes are refused") {
  CHECK_CONTAINS(refusal_of(messages(), R"({"model": "m", "messages": []})"), "at least one");
  CHECK_CONTAINS(
      refusal_of(messages(), R"({"model": "m", "messages": [{"role": "tool", "content": ""}]})"),
      "messages[0].role");
  CHECK(refusal_of(messages(), R"({"model": "m", "messages": [{"role": "user", "content": "x"}],
    "tools": [{"name": "f", "parameters": {}}]})") == "tools[0].input_schema: is required");
}

TEST_CASE("Messages: a plain reply gives its blocks and why it stopped") {
  const json::value body = messages().encode({.model = "m"}, reply_with_calls());
  CHECK(body.at("model") == "m");
  CHECK(body.at("stop_reason") == "tool_use");
  CHECK(body.at_pointer("/content/0/text") == long_text);
  CHECK(body.at_pointer("/content/2") ==
        parse_json(R"({"type": "tool_use", "id": "c2", "name": "list", "input": {}})"));
  CHECK(integer_at(body.at("usage"), "output_tokens") > 10);
  CHECK(messages().encode({}, {.text = "bye"}).at("stop_reason") == "end_turn");
}

TEST_CASE("Messages: a stream's pieces add up to the reply") {
  const ModelReply reply = reply_with_calls();
  const auto events = events_of(messages().encode_events({.model = "m"}, reply));
  CHECK(joined(events, "/delta/text") == long_text);
  CHECK(joined(events, "/delta/partial_json") == dump(reply.calls[0].arguments) + "{}");
  CHECK(joined(events, "/content_block/id") == "c1c2");
  CHECK(joined(events, "/content_block/text").empty());
  CHECK(joined(events, "/delta/stop_reason") == "tool_use");
  CHECK(event_types(events_of(messages().encode_events({}, {.text = "bye"}))) ==
        Strings{"message_start", "content_block_start", "content_block_delta", "content_block_stop",
                "message_delta", "message_stop"});
}
