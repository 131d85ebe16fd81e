#include "kit/kit.hpp"

#include "endpoints/tools/api_search.hpp"
#include "endpoints/tools/command_line.hpp"

#include <random>

using namespace wfcore;
using namespace wfcore::test;

namespace {

const json::value schema = parse_json(R"({"type": "object", "properties": {"to": {"type": "string"},
  "page": {"type": "integer"}, "urgent": {"type": "boolean"}, "files": {"type": ["array", "null"]}}})");
const Toolset toolset{"office",
                      {{"mail_send", "Sends a message.", schema, "mail"},
                       {"mail_send_draft", "Sends a saved draft.", schema, "mail"},
                       {"../odd name", "Lists invoices.", schema}}};

Step parsed(const Strings& words) {
  return std::get<Step>(parse_command_line(toolset, words));
}

} // namespace

TEST_CASE(
    "a server's instructions are in the help, and a later tool is called without its schema") {
  const Toolset changing{"srv", {{"load", "Loads.", json::object()}}, "Load first.", true};
  CHECK_CONTAINS(std::get<std::string>(parse_command_line(changing, {"srv", "--help"})),
                 "Load first.");
  CHECK(command_line_for(changing, {.tool = "late", .arguments = json::object{{"n", "5"}}}) ==
        Strings{"srv", "late", R"(--arguments-json={"n":"5"})"});
}

TEST_CASE("flags take their types from the schema") {
  const Step call =
      parsed({"mail", "send", "--to=5", "--page", "5", "--urgent", "--files=[\"a\"]", "--other=1"});
  CHECK(call.tool == "mail_send");
  CHECK(dump(call.arguments) == R"({"to":"5","page":5,"urgent":true,"files":["a"],"other":"1"})");
}

TEST_CASE("a malformed command line says what is wrong") {
  const std::vector<std::pair<Strings, std::string>> cases{
      {{"mail"}, "usage: mail COMMAND"},
      {{"mail", "send", "to=a"}, "expected --PARAMETER=VALUE"},
      {{"mail", "send", "--to"}, "--to needs a value"},
      {{"mail", "send", "--to=a", "--to=b"}, "given twice"},
      {{"mail", "send", "--to=\xff"}, "not valid UTF-8"},
      {{"mail", "send", "--arguments-json=1"}, "must be a JSON object"}};
  for (const auto& entry : cases) {
    CHECK_CONTAINS(error_of([&] { parsed(entry.first); }).what(), entry.second);
  }
}

TEST_CASE("any call has a command line that parses back to it") {
  const Strings keys{"to", "page", "urgent", "files", "help", "arguments-json", "a=b", "", "-x"};
  const json::array values =
      parse_json(
          R"(["", "--help", "-n", "a \"b\" 'c'\n日本語", "5", "null", "\u0000", "a\r\n", 5, 0.5, true, null, ["x"], {"y": 1}])")
          .as_array();
  std::mt19937 random(3);
  for (int round = 0; round < 2000; ++round) {
    json::object arguments;
    for (auto count = random() % 4; count > 0; --count) {
      arguments[keys[random() % keys.size()]] = values[random() % values.size()];
    }
    const Step call{.tool = toolset.tools[random() % toolset.tools.size()].name,
                    .arguments = arguments};
    const Strings words = command_line_for(toolset, call);
    CHECK_FALSE(contains(join(words), {"\0", 1}));
    CHECK(json::value(to_json(parsed(words))) == to_json(call));
  }
}

TEST_CASE("an odd tool name cannot leave its place in a path") {
  CHECK(address_of(toolset, "../odd name").path() == "/apps/office/~2e.~2fodd~20name");
}

TEST_CASE("a search finds the best endpoint first, by name or description") {
  const auto best = [](const char* query) {
    return parse_json(answer_api_search(toolset, search_tool, json::object{{"query", query}}).text)
        .at_pointer("/endpoints/0/path");
  };
  CHECK(best("mail_send") == "/apps/mail/send");
  CHECK(best("Send drafts") == "/apps/mail/send_draft");
  CHECK(best("invoice") == "/apps/office/~2e.~2fodd~20name");
  CHECK(answer_api_search(toolset, describe_tool, json::object{{"path", "/apps/mail/none"}})
            .is_error);
}
