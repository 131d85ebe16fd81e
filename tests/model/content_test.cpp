// What a request holds beside text and calls: attachments, schemas, tool choice and reasoning.

#include "model/wire.hpp"

#include <boost/algorithm/string/replace.hpp>

using namespace wfcore;
using namespace wfcore::test;

namespace {

/// "ROLE MEDIA_TYPE DATA" for each attachment.
Strings attachments_in(const ModelRequest& request) {
  Strings found;
  for (const Message& message : request.messages) {
    for (const Attachment& attachment : message.attachments) {
      found.push_back(fmt::format("{} {} {}", message.role == Role::tool ? "tool" : "user",
                                  attachment.media_type, attachment.data));
    }
  }
  return found;
}

ModelRequest decoded(std::string_view id, std::string_view body, const char* model = "gemini-3") {
  const ModelApi& api = api_named(id);
  ModelRequest request = api.decode(parse_json(body));
  if (api.decode_target != nullptr) {
    api.decode_target(fmt::format("/v1/models/{}:generateContent", model), "", request);
  }
  return request;
}

} // namespace

TEST_CASE("images, sounds and documents are read from results and from the user, in each API") {
  const ModelRequest anthropic = decoded("anthropic-messages", R"({"model": "m",
    "tool_choice": {"type": "none"}, "messages": [{"role": "user", "content": [
      {"type": "tool_result", "tool_use_id": "a", "content": [
        {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AA=="}},
        {"type": "document", "source": {"type": "text", "data": "plain"}}]},
      {"type": "document", "source": {"type": "url", "url": "https://x.example/a"}}]}]})");
  CHECK(attachments_in(anthropic) == Strings{"tool image/png AA==", "user  https://x.example/a"});
  CHECK(anthropic.messages[0].text == "plain");

  const ModelRequest chat = decoded("openai-chat", R"({"model": "m", "tool_choice": "none",
    "messages": [{"role": "user", "content": [
      {"type": "image_url", "image_url": {"url": "data:image/png;base64,AA=="}},
      {"type": "input_audio", "input_audio": {"data": "BB==", "format": "wav"}},
      {"type": "file", "file": {"file_data": "data:application/pdf;base64,CC=="}}]}]})");
  CHECK(attachments_in(chat) ==
        Strings{"user image/png AA==", "user audio/wav BB==", "user application/pdf CC=="});

  const ModelRequest responses = decoded("openai-responses", R"({"model": "m",
    "tool_choice": "none", "input": [
      {"type": "function_call_output", "call_id": "a", "output": [
        {"type": "input_image", "image_url": "data:image/png;base64,AA=="}]},
      {"role": "user", "content": [{"type": "input_file", "file_id": "file-1"}]}]})");
  CHECK(attachments_in(responses) == Strings{"tool image/png AA==", "user  file-1"});

  const ModelRequest gemini = decoded("gemini", R"({
    "toolConfig": {"functionCallingConfig": {"mode": "NONE"}}, "contents": {"parts": [
      {"functionResponse": {"name": "f", "parts": [
        {"inlineData": {"mimeType": "image/png", "data": "A-_="}}]}},
      {"file_data": {"mime_type": "audio/wav", "file_uri": "files/a-b"}}]}})");
  CHECK(attachments_in(gemini) == Strings{"tool image/png A+/=", "user audio/wav files/a-b"});

  for (const ModelRequest& request : {anthropic, chat, responses, gemini}) {
    CHECK(request.forbids_tools);
  }
  CHECK_FALSE(decoded("openai-responses", R"({"model": "m", "input": "x"})").forbids_tools);
}

TEST_CASE("Gemini's own type of schema is read as JSON Schema") {
  const ModelRequest request = decoded("gemini", R"({"contents": {}, "tools": {
    "functionDeclarations": {"name": "f", "parameters": {"type": "OBJECT", "properties": {
      "max_items": {"type": "ARRAY", "min_items": "1", "nullable": true,
                    "items": {"any_of": [{"type": "STRING"}]}}}}}}})");
  CHECK(request.tools.at(0).schema == parse_json(R"({"type": "object", "properties": {
    "max_items": {"type": ["array", "null"], "minItems": 1,
                  "items": {"anyOf": [{"type": "string"}]}}}})"));
}

TEST_CASE("reasoning is sent where it is asked for, and must come back unchanged") {
  struct Case {
    const char* id;
    const char* turn; ///< Where an answer holds the assistant's turn.
    std::string plain;
    std::string asks;
    std::string history; ///< With TURN in that turn's place.
  };
  const std::vector<Case> cases{
      {"anthropic-messages", "/content", R"("messages": [{"role": "user", "content": "x"}])",
       R"("thinking": {"type": "adaptive"})",
       R"("messages": [{"role": "assistant", "content": [TURN]},
          {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c"}]}])"},
      {"openai-responses", "/output", R"("input": "x")",
       R"("reasoning": {"summary": "auto"}, "include": ["reasoning.encrypted_content"])",
       R"("store": false,
          "input": [TURN, {"type": "function_call_output", "call_id": "c", "output": ""}])"},
      {"gemini", "/candidates/0/content/parts", R"("contents": {})",
       R"("generationConfig": {"thinkingConfig": {"includeThoughts": true}})",
       R"("contents": [{"role": "model", "parts": [TURN]},
                       {"parts": {"functionResponse": {"name": "f"}}}])"}};
  for (const Case& tried : cases) {
    CAPTURE(std::string(tried.id));
    const ModelApi& api = api_named(tried.id);
    const auto request_with = [&](const std::string& members, const char* model = "gemini-3") {
      return decoded(tried.id, R"({"model": "m", "max_tokens": 9, )" + members + "}", model);
    };
    ModelReply reply{.text = "Before.",
                     .calls = {{"c", {.name = "f"}, json::object()}},
                     .text_after_calls = "After."};
    add_reasoning(api, request_with(tried.plain, "gemini-2.5-pro"), reply);
    CHECK_FALSE(reply.reasoning);
    CHECK(reply.signatures.empty());

    const ModelRequest request = request_with(tried.plain + "," + tried.asks);
    add_reasoning(api, request, reply);
    REQUIRE(reply.signatures.size() == 1);
    const std::string signature = reply.signatures[0];
    CHECK(signature.size() % 4 == 0);
    CHECK_CONTAINS(api.encode_events(request, reply), signature);
    const std::string list = dump(api.encode(request, reply).at_pointer(tried.turn));
    CHECK(list.find("Planning") < list.find("Before."));
    CHECK(list.find(R"("f")") < list.find("After."));
    CHECK_CONTAINS(list, "After.");

    const std::string history =
        boost::replace_all_copy(tried.history, "TURN", list.substr(1, list.size() - 2));
    const ModelRequest next = request_with(history);
    CHECK(next.breaches.empty());
    CHECK(next.messages.at(0).signatures == reply.signatures);
    const auto rule_after = [&](const std::string& from, const std::string& to) {
      const RuleBreaches found = request_with(boost::replace_all_copy(history, from, to)).breaches;
      return found.empty() ? "" : found.front().rule;
    };
    CHECK(rule_after(signature, signature.substr(4)) == "altered-reasoning");
    CHECK(rule_after(signature, signature.substr(0, 40)) == "altered-reasoning");
    CHECK(rule_after(signature, "") == "missing-signature");
    CHECK(rule_after("Planning", "Plan") == (api.signs_reasoning_text ? "altered-reasoning" : ""));
  }
}
