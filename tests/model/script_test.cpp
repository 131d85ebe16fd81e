#include "kit/kit.hpp"
#include "kit/loopback.hpp"

#include "endpoints/model/routes.hpp"

using namespace wfcore;
using namespace wfcore::test;

namespace {

const json::value schema = parse_json(R"({"type": "object", "properties": {"id": {}}})");
const Toolset toolset{"app",
                      {{"read", "Reads one record of the app by its id.", schema},
                       {"bulk_read", "Reads one record of the app by its id.", schema}}};

Script script_of(const Strings& tools) {
  Script script{"Do it.", toolset};
  for (const std::string& tool : tools) {
    script.steps.push_back({.intent = Intent{tool, json::object()}});
  }
  return script;
}

ShownTool shown(const std::string& name,
                const std::string& description = toolset.tools[0].description) {
  return {{"", name}, description, schema};
}

struct Talk {
  explicit Talk(const Strings& tools) : model(script_of(tools)) {}
  explicit Talk(Script script) : model(std::move(script)) {}
  ModelReply ask() {
    return std::get<ModelReply>(model.answer(*find_model_api("openai-chat"), request));
  }
  void answer(ModelReply reply, const std::string& id) {
    reply.calls.at(0).id = id;
    request.messages.push_back({Role::assistant, "", reply.calls});
    request.messages.push_back({Role::tool, "result of " + id, {}, id});
  }

  ScriptedModel model;
  ModelRequest request{.tools = {shown("x_bulk_read"), shown("x_read")},
                       .messages = {{Role::user, "Do it."}}};
};

} // namespace

TEST_CASE("tools with one description are told apart by name") {
  const ShownNames names =
      match_tools(toolset, {shown("x_bulk_read"), shown("x_read")}, std::nullopt);
  CHECK(names.at("read").name == "x_read");
  CHECK(names.at("bulk_read").name == "x_bulk_read");
}

TEST_CASE("a hashed name is matched by description, and a harness's own tool is not") {
  const Toolset one{"app", {toolset.tools[0]}};
  CHECK(match_tools(one, {shown("t_9f2c", "[app] " + one.tools[0].description + " More.")},
                    std::nullopt)
            .size() == 1);
  CHECK(
      match_tools(one, {shown("read", "Reads a file from the disk of this machine.")}, std::nullopt)
          .empty());
}

TEST_CASE("a short description is found at the start of any line, and not within one") {
  Toolset one{"app", {toolset.tools[0]}};
  one.tools[0].description = "Send mail.";
  CHECK(match_tools(one, {shown("t", "<<<BEGIN>>>\nSend mail.\n<<<END>>>")}, {}).size() == 1);
  CHECK(match_tools(one, {shown("t", "Runs a command. Never: Send mail.")}, {}).empty());
}

TEST_CASE("declared namings give the names that real harnesses show") {
  const std::string tool = "google_workspace_admin_list_licenses_for_product_and_sku";
  const Naming cut{.separator = "__",
                   .kept_punctuation = "_-",
                   .replacement = "-",
                   .max_length = 64,
                   .overflow = "cut"};
  CHECK(cut.final_name("workplace", "a.b-c").name == "workplace__a-b-c");
  CHECK(cut.final_name("workplace", tool).name ==
        "workplace__google_workspace_admin_list_licenses_for_product_and_");
  const Naming hashed{.prefix = "mcp__", .separator = "__", .max_length = 64, .overflow = "hashed"};
  CHECK(hashed.predicts("workplace", tool,
                        {"", "mcp__workplace__google_workspace_admin_list_licenses_fo_da584642"}));
  CHECK_FALSE(hashed.predicts("workplace", tool, {"", "mcp__workplace__" + tool}));
}

TEST_CASE("text is found raw or escaped, but never when changed") {
  const std::string text = "a \"b\"\n\\n é 🙂";
  CHECK(carries_text("<x>" + text + "</x>", text));
  CHECK(carries_text(R"({"result": "a \"b\"\n\\n \u00e9 \ud83d\ude42"})", text));
  CHECK(carries_text(dump(json::string(dump(json::string(text)))), text));
  CHECK_FALSE(carries_text("a \"B\"\n\\n é 🙂", text));
  CHECK_FALSE(carries_text("\\ud83d \\u12", text));
}

TEST_CASE("the script keeps its place when the harness rewrites call ids") {
  Talk talk(Strings{"read", "bulk_read"});
  talk.answer(talk.ask(), "own-1");
  const ModelReply second = talk.ask();
  CHECK(second.calls.at(0).name.name == "x_bulk_read");
  talk.answer(second, "own-2");
  CHECK(talk.ask().calls.empty());
  CHECK(talk.model.transcript().calls.at(0).answer == "result of own-1");
  CHECK(talk.model.transcript().calls.at(1).answer == "result of own-2");
}

TEST_CASE("a harness that forgets its history is not led round for ever") {
  Talk talk(Strings{"read"});
  int turns = 0;
  while (turns < 100 && !talk.ask().calls.empty()) {
    ++turns;
  }
  CHECK(turns == 4);
  CHECK_FALSE(talk.model.transcript().finished());
}

TEST_CASE("a harness without function calls is answered in text, and told twice to finish") {
  Talk talk(Script{.prompt = "Do it.", .steps = {{ModelReply{"run ls"}}}, .endings = 2});
  talk.request.tools.clear();
  for (const auto& [said, finished] :
       {std::pair{"run ls", false}, {"Done.", false}, {"Done.", true}}) {
    CHECK(talk.ask().text == said);
    CHECK(talk.ask().text == said); // a retry
    CHECK(talk.model.transcript().finished() == finished);
    talk.request.messages.push_back({Role::assistant, said});
    talk.request.messages.push_back({Role::user, fmt::format("after {}", said)});
  }
  REQUIRE(talk.model.transcript().calls.size() == 1);
  CHECK(talk.model.transcript().calls[0].answer == "after run ls\n");
}

TEST_CASE("parallel calls each get their answer, even if the harness splits and renames them") {
  Script script = script_of({"read", "bulk_read"});
  script.steps[1].with_last = true;
  Talk talk(script);
  const ModelReply both = talk.ask();
  REQUIRE(both.calls.size() == 2);
  talk.answer({"", {both.calls[0]}}, "own-1");
  talk.answer({"", {both.calls[1]}}, "own-2");
  CHECK(talk.ask().text == "Done.");
  CHECK(talk.model.transcript().calls.at(0).answer == "result of own-1");
  CHECK(talk.model.transcript().calls.at(1).answer == "result of own-2");
}

TEST_CASE("an earlier turn's history does not step a later turn's script") {
  Talk talk(Strings{"read", "bulk_read"});
  talk.request.messages.insert(talk.request.messages.begin(),
                               {{Role::user, "Before."},
                                {Role::assistant, "", {{"old", {"", "x_read"}, {}}}},
                                {Role::tool, "old result", {}, "old"},
                                {Role::assistant, "Done."}});
  talk.answer(talk.ask(), "own-1");
  CHECK(talk.ask().calls.at(0).name.name == "x_bulk_read");
}

TEST_CASE("a search that only repeats its query has found nothing") {
  const std::string description = toolset.tools[0].description;
  for (const auto& [query, answer, found] :
       {std::tuple<std::string, std::string, bool>{"bulk_read", "bulk_read: " + description, true},
        {"bulk_read", "no match for bulk_read", false},
        {description, "no match for " + description, false}}) {
    Script script = script_of({});
    script.steps.push_back({.worded = ModelReply{"", {{"", {"", "find"}, {{"query", query}}}}},
                            .sought = "bulk_read"});
    Talk talk(script);
    talk.request.tools = {shown("find", "Finds the tools that are hidden.")};
    talk.answer(talk.ask(), "own-1");
    talk.request.messages.back().text = answer;
    talk.ask();
    CHECK(talk.model.transcript().shown.contains("bulk_read") == found);
  }
}

TEST_CASE("a tool that does not exist is named like those that do") {
  CHECK(Talk(Strings{"absent"}).ask().calls.at(0).name.name == "x_absent");
}

TEST_CASE("the endpoint answers each API streamed and not, and refuses an illegal name") {
  const StringMap bodies{
      {"/v1/messages",
       R"({"model": "m", "max_tokens": 9, "messages": [{"role": "user", "content": "Do it."}],
                           "tools": [{"name": "NAME", "input_schema": {"type": "object"}}]})"},
      {"/v1/responses",
       R"({"model": "m", "input": "Do it.", "tools": [{"type": "function", "name": "NAME"}]})"},
      {"/v1/chat/completions",
       R"({"model": "m", "messages": [{"role": "user", "content": "Do it."}],
                                   "tools": [{"type": "function", "function": {"name": "NAME"}}]})"}};
  for (const auto& entry : bodies) {
    HttpServer server("token");
    ModelRoutes routes(server);
    const auto endpoint = std::make_shared<ScriptedEndpoint>(script_of({"read"}));
    routes.add("Do it.", endpoint);
    const Loopback loopback([&](Fd connection) { server.serve(std::move(connection)); });
    const auto post = [&](const std::string& name, bool stream) {
      std::string text = entry.second;
      json::value body = parse_json(text.replace(text.find("NAME"), 4, name));
      body.as_object()["stream"] = stream;
      return httplib::Client(loopback.origin())
          .Post(entry.first, {{"x-api-key", "token"}}, dump(body), "application/json")
          .value();
    };
    CHECK(post("app.read", false).status == 400);
    CHECK_CONTAINS(dump(parse_json(post("app_read", false).body)), R"("name":"app_read")");
    const httplib::Response streamed = post("app_read", true);
    CHECK(streamed.get_header_value("Content-Type") == "text/event-stream");
    CHECK_CONTAINS(streamed.body, R"("name":"app_read")");
    server.close();
    CHECK(endpoint->transcript().calls.size() == 1);
  }
}
