#include "model/wire.hpp"

using namespace wfcore;
using namespace wfcore::test;

TEST_CASE("each API takes a name of its own greatest length and refuses one more") {
  const std::map<std::string, std::size_t> limits{
      {"anthropic-messages", 128}, {"openai-responses", 128}, {"openai-chat", 64}, {"gemini", 128}};
  REQUIRE(model_apis().size() == limits.size());
  for (const auto& [id, limit] : limits) {
    CHECK_FALSE(name_problem(api_named(id), {.name = std::string(limit, 'a')}));
    const std::string name(limit + 1, 'a');
    const std::string problem = name_problem(api_named(id), {.name = name}).value_or("");
    CHECK_CONTAINS(problem, fmt::format("\"{}\" has {} characters", name, limit + 1));
    CHECK_CONTAINS(problem, fmt::format("{} allows 1 to {}", api_named(id).title, limit));
  }
  CHECK(find_model_api("bedrock") == nullptr);
}

TEST_CASE("names hold only ASCII letters and digits and the two dashes") {
  for (const char* id : {"anthropic-messages", "openai-responses", "openai-chat"}) {
    const ModelApi& api = api_named(id);
    CHECK_FALSE(name_problem(api, {.name = "9_a-Z"}));
    for (const char* name : {"", "a.b", "a b", "a/b", "a:b", "é", "a\n"}) {
      CHECK(name_problem(api, {.name = name}));
    }
  }
}

TEST_CASE("a namespace is checked apart from the name") {
  const ModelApi& api = api_named("openai-responses");
  CHECK_FALSE(name_problem(api, {"mcp__workplace", std::string(128, 'a')}));
  CHECK_CONTAINS(name_problem(api, {"mcp.workplace", "a"}).value_or(""), "namespace");
}

TEST_CASE("Anthropic refuses a repeated name, and OpenAI does not") {
  const std::vector<ShownTool> tools{{{.name = "a"}}, {{.name = "b"}}, {{.name = "a"}}};
  CHECK_CONTAINS(names_problem(api_named("anthropic-messages"), tools).value_or(""),
                 "two tools are named \"a\"");
  CHECK_FALSE(names_problem(api_named("openai-chat"), tools));
  CHECK_FALSE(names_problem(api_named("openai-responses"), tools));
  CHECK(repeated_name(tools) == ToolName{.name = "a"});
  CHECK_FALSE(repeated_name({{{"x", "a"}}, {{"y", "a"}}}));
  CHECK(names_problem(api_named("openai-chat"), {{{.name = "a"}}, {{.name = "b.c"}}}));
}

TEST_CASE("a body of the wrong shape is refused with the place at fault") {
  for (const char* id : {"anthropic-messages", "openai-responses", "openai-chat"}) {
    const ModelApi& api = api_named(id);
    CHECK(refusal_of(api, "[]") == "the body: must be an object");
    CHECK(refusal_of(api, "{}") == "model: is required");
    CHECK(refusal_of(api, R"({"model": 1})") == "model: must be a string");
    CHECK(refusal_of(api, R"({"model": "m", "stream": "yes"})") == "stream: must be true or false");
    CHECK_CONTAINS(refusal_of(api, R"({"model": "m"})"), "is required");
    CHECK_CONTAINS(refusal_of(api, R"({"model": "m", "messages": [7], "input": [7]})"),
                   "[0]: must be an object");
  }
}

TEST_CASE("errors have each vendor's shape") {
  const json::value anthropic = api_named("anthropic-messages").encode_error({401, "no key"});
  CHECK(anthropic.at("type") == "error");
  CHECK(anthropic.at("error") ==
        parse_json(R"({"type": "authentication_error", "message": "no key"})"));
  CHECK(api_named("openai-chat").encode_error({400, "bad"}) == parse_json(R"({"error":
    {"message": "bad", "type": "invalid_request_error", "param": null, "code": null}})"));
  CHECK(api_named("openai-responses").encode_error({503, "down"}).at_pointer("/error/type") ==
        "server_error");
}
