#include "model/wire.hpp"

using namespace wfcore;
using namespace wfcore::test;

namespace {
const ModelApi& responses() {
  return api_named("openai-responses");
}
} // namespace

TEST_CASE("Responses: one turn's items become one message") {
  const ModelRequest request = responses().decode(parse_json(R"({
    "model": "m", "instructions": "rules", "previous_response_id": null,
    "tools": [{"type": "function", "name": "exec"}, {"type": "web_search"},
              {"type": "custom", "name": "patch"},
              {"type": "namespace", "name": "mcp__w", "tools": [{"type":"function", "name":"f"}]}],
    "input": [
      {"role": "developer", "content": "more"},
      {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "hi"}]},
      {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "ok"}]},
      {"type": "reasoning", "summary": []},
      {"type": "function_call", "call_id": "a", "namespace": "mcp__w", "name": "f",
       "arguments": "{}"},
      {"type": "custom_tool_call", "call_id": "b", "name": "patch", "input": "+x"},
      {"type": "function_call_output", "call_id": "a",
       "output": [{"type": "input_text", "text": "A"}]},
      {"type": "custom_tool_call_output", "call_id": "b", "output": "B"}]})"));
  CHECK(tool_names(request) == Strings{"exec", "patch", "mcp__w.f"});
  CHECK(transcript(request) == Strings{"system: rules", "system: more", "user: hi",
                                       R"(assistant: ok<a mcp__w.f {}><b patch "+x">)", "tool a: A",
                                       "tool b: B"});
  CHECK(transcript(responses().decode(parse_json(R"({"model": "m", "input": "hi"})"))) ==
        Strings{"user: hi"});
}

TEST_CASE("Responses: a deferred tool is shown once after searches found it") {
  const ModelRequest request = responses().decode(parse_json(R"({"model": "m",
    "tools": [{"type": "tool_search", "execution": "client"},
              {"type": "function", "name": "hidden", "defer_loading": true}],
    "input": [
      {"type": "tool_search_call", "execution": "client", "call_id": "a", "arguments": {"q": 1}},
      {"type": "tool_search_output", "execution": "client", "call_id": "a",
       "tools": [{"type": "function", "name": "f", "defer_loading": true}]},
      {"type": "tool_search_output", "execution": "server",
       "tools": [{"type": "function", "name": "f", "defer_loading": true}]}]})"));
  CHECK(tool_names(request) == Strings{"tool_search", "f"});
  REQUIRE(request.messages.size() == 2);
  CHECK(transcript(request)[0] == R"(assistant: <a tool_search {"q":1}>)");
  CHECK(request.messages[1].call_id == "a");
}

TEST_CASE("Responses: a call takes the form of its tool") {
  const ModelRequest request{
      .tools = {{.name = {.name = "patch"}, .kind = ToolKind::freeform},
                {.name = {.name = "tool_search"}, .kind = ToolKind::search}}};
  const ModelReply reply{.calls = {{"a", {"mcp__w", "f"}, json::object()},
                                   {"b", {.name = "patch"}, "+x"},
                                   {"c", {.name = "tool_search"}, json::object{{"q", 1}}}}};
  const json::array output = array_at(responses().encode(request, reply), "output");
  REQUIRE(output.size() == 3);
  CHECK(joined({output.begin(), output.end()}, "/type") == "function_call"
                                                           "custom_tool_call"
                                                           "tool_search_call");
  CHECK(output[0].at("namespace") == "mcp__w");
  CHECK(output[0].at("name") == "f");
  CHECK(output[1].at("input") == "+x");
  CHECK(output[2].at_pointer("/arguments/q") == 1);
  CHECK(joined(events_of(responses().encode_events(request, reply)), "/delta") == "{}+x");
}

TEST_CASE("Responses: a stream is numbered and its pieces add up to the reply") {
  const ModelReply reply = reply_with_calls();
  const auto events = events_of(responses().encode_events({}, reply));
  for (std::size_t index = 0; index < events.size(); ++index) {
    CHECK(events[index].at("sequence_number") == index);
  }
  CHECK(joined(events, "/delta") == long_text + dump(reply.calls[0].arguments) + "{}");
  CHECK(array_at(events.front().at("response"), "output").empty());
  CHECK(events.back().at_pointer("/response/output/2") == events.at(events.size() - 2).at("item"));
  CHECK(event_types(events_of(responses().encode_events({}, {.text = "bye"}))) ==
        Strings{"response.created", "response.in_progress", "response.output_item.added",
                "response.content_part.added", "response.output_text.delta",
                "response.output_text.done", "response.content_part.done",
                "response.output_item.done", "response.completed"});
}
