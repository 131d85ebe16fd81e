#include "model/wire.hpp"

using namespace wfcore;
using namespace wfcore::test;

namespace {
const ModelApi& gemini() {
  return api_named("gemini");
}
} // namespace

TEST_CASE("Gemini: results find their calls by id, or else by name and order") {
  const ModelRequest request = gemini().decode(parse_json(R"({
    "systemInstruction": {"role": "user", "parts": [{"text": "one"}, {"text": "two"}]},
    "contents": [
      {"parts": [{"text": "hi"}, {"inlineData": {}}]},
      {"role": "model", "parts": [{"text": "hm", "thought": true}, {"text": "So"}]},
      {"role": "model", "parts": [
        {"functionCall": {"name": "f", "args": {"x": 1}}}, {"functionCall": {"name": "g"}},
        {"functionCall": {"name": "f", "args": {"x": 2}}}]},
      {"role": "user", "parts": [
        {"functionResponse": {"name": "g", "response": {"output": "G"}}},
        {"functionResponse": {"name": "f", "id": "made-up", "response": {"error": "F1"}}},
        {"functionResponse": {"name": "f", "response": {"n": 2}}}, {"text": "reminder"}]},
      {"role": "model", "parts": [{"functionCall": {"name": "f", "id": "a"}},
                                  {"functionCall": {"name": "f", "id": "b"}}]},
      {"role": "user", "parts": [
        {"functionResponse": {"name": "f", "id": "b", "response": {"output": "B"}}}]}]})"));
  CHECK(transcript(request) ==
        Strings{"system: one\ntwo", "user: hi",
                R"(assistant: So<unnamed-1 f {"x":1}><unnamed-2 g {}><unnamed-3 f {"x":2}>)",
                "tool unnamed-2: G", "tool unnamed-1: F1", R"(tool unnamed-3: {"n":2})",
                "user: reminder", "assistant: <a f {}><b f {}>", "tool b: B"});
}

TEST_CASE("Gemini: fields have two spellings, and hosted tools are left out") {
  const ModelRequest request = gemini().decode(parse_json(R"({
    "system_instruction": {"parts": {"text": "be brief"}}, "contents": {"parts": {"text": "hi"}},
    "tools": [
      {"googleSearch": {}},
      {"functionDeclarations": [{"name": "f", "description": "Does f.", "parameters": {"a": 1}}]},
      {"function_declarations": [{"name": "g", "parameters_json_schema": {"b": 2}}]}]})"));
  CHECK(transcript(request) == Strings{"system: be brief", "user: hi"});
  REQUIRE(tool_names(request) == Strings{"f", "g"});
  CHECK(request.tools[0].description == "Does f.");
  CHECK(dump(request.tools[0].schema) + dump(request.tools[1].schema) == R"({"a":1}{"b":2})");
}

TEST_CASE("Gemini: the model and whether to stream are in the URL") {
  ModelRequest request;
  gemini().decode_target("/v1beta/models/gemini-2.5-pro:streamGenerateContent", "sse", request);
  CHECK(request.model == "gemini-2.5-pro");
  CHECK(request.stream);
  gemini().decode_target("/v1/models/m:generateContent", "", request);
  CHECK_FALSE(request.stream);
  const Error error =
      error_of([&] { gemini().decode_target("/v1/models/m:streamGenerateContent", "", request); });
  CHECK_CONTAINS(error.what(), "alt=sse");
}

TEST_CASE("Gemini: a bad body is refused with the place at fault, in Google's shape") {
  CHECK(refusal_of(gemini(), "{}") == "contents: is required");
  CHECK(refusal_of(gemini(), R"({"contents": []})") == "contents: needs at least one message");
  CHECK_CONTAINS(refusal_of(gemini(), R"({"contents": [{"role": "assistant"}]})"),
                 "contents[0].role: \"assistant\" is not a role");
  CHECK(refusal_of(gemini(), R"({"contents": [{"parts": [
          {"functionResponse": {"name": "f", "response": "text"}}]}]})") ==
        "contents[0].parts[0].functionResponse.response: must be an object");
  CHECK_CONTAINS(refusal_of(gemini(), R"({"contents": {}, "tools": [{"functionDeclarations": [
                   {"name": "f", "parameters": {}, "parametersJsonSchema": {}}]}]})"),
                 "parametersJsonSchema: cannot be given together");
  CHECK_CONTAINS(refusal_of(gemini(), R"({"cachedContent": "c"})"), "stores no content");
  CHECK(gemini().encode_error({429, "slow"}) == parse_json(R"({"error":
    {"code": 429, "message": "slow", "status": "RESOURCE_EXHAUSTED"}})"));
}

TEST_CASE("Gemini: a name may hold dots and colons, but not begin with one, or come twice") {
  CHECK_FALSE(name_problem(gemini(), {.name = "_a.b:c-9"}));
  for (const char* name : {"", "9a", ".a", "-a", "a b", "a/b", "é"}) {
    CHECK(name_problem(gemini(), {.name = name}));
  }
  CHECK_CONTAINS(name_problem(gemini(), {.name = "9a"}).value_or(""),
                 R"(digits, "_", "-", "." and ":", beginning with a letter or "_")");
  CHECK(names_problem(gemini(), {{{.name = "a"}}, {{.name = "a"}}}));
}

TEST_CASE("Gemini: a stream has text in pieces, whole calls, and a reason only at its end") {
  const ModelReply reply = reply_with_calls();
  const std::vector<json::value> events = events_of(gemini().encode_events({.model = "m"}, reply));
  REQUIRE(events.size() > 2);
  CHECK(joined(events, "/candidates/0/content/parts/0/text") == long_text);
  CHECK(joined(events, "/candidates/0/finishReason") == "STOP");
  CHECK(events.back().at_pointer("/candidates/0/finishReason") == "STOP");
  const json::value call =
      parse_json(R"({"functionCall": {"name": "list", "args": {}, "id": "c2"}})");
  CHECK(events.back().at_pointer("/candidates/0/content/parts/1") == call);
  CHECK(gemini().encode({}, reply).at_pointer("/candidates/0/content/parts/2") == call);
  CHECK(events_of(gemini().encode_events({}, {})).size() == 1);
}
