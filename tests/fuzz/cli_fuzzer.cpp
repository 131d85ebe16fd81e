// The input is a command line of the cli exposure, a word on each line. A line that is a JSON
// object is also tried as a call's arguments.

#include "fuzzer.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "endpoints/tools/command_line.hpp"
#include "judge/arguments.hpp"

using namespace wfcore;
using namespace wfcore::test;

namespace {

const Toolset& toolset() {
  static const json::value schema = parse_json(R"({"required": ["to"], "properties": {
    "to": {"type": "string", "description": "Who."}, "page": {"type": "integer", "minimum": 1},
    "rate": {"type": "number"}, "urgent": {"type": "boolean"}, "any": true,
    "files": {"type": ["array", "null"]}, "where": {"$ref": "#/$defs/place"}}})");
  static const Toolset tools{"office",
                             {{"mail_send", "Sends a message.", schema, "mail"},
                              {"mail_send_draft", "Sends a draft.", json::object(), "mail"},
                              {"../odd name", "Lists invoices.", schema}}};
  return tools;
}

void check_round_trip(Step call) {
  // As a tool gets them: a number too large for a double has become null.
  call.arguments = parse_json(dump(call.arguments));
  const Strings words = command_line_for(toolset(), call);
  const std::string line = join(words, " ");
  require(line.find('\0') == std::string::npos, "a command line has no NUL", line);
  const Step again = std::get<Step>(parse_command_line(toolset(), words));
  require(again.tool == call.tool && !argument_difference(call.arguments, again.arguments, {}) &&
              !argument_difference(again.arguments, call.arguments, {}),
          "a call's command line parses to that call", line + "\n" + dump(again.arguments));
}

} // namespace

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  Strings words;
  for (const std::string_view line : split_lines(as_text(data, size))) {
    // A real word may hold a line break, and never a NUL.
    std::ranges::replace(words.emplace_back(line), '\0', '\n');
    if (const auto arguments = try_parse_json(line); arguments && arguments->is_object()) {
      check_round_trip({.tool = "mail_send", .arguments = *arguments});
    }
  }
  std::variant<std::string, Step> parsed;
  try {
    parsed = parse_command_line(toolset(), words);
  } catch (const Error& refusal) {
    const std::string text = refusal.what();
    require(refusal.status == WF_BAD_INPUT && !text.empty() && text.size() < 1000 &&
                valid_utf8(text) == text,
            "a refusal is short text that blames the input", text);
    return 0;
  }
  if (const Step* call = std::get_if<Step>(&parsed)) {
    require(toolset().find(call->tool) != nullptr && call->arguments.is_object(),
            "a call is of an offered tool, with an object", call->tool);
    check_round_trip(*call);
  } else {
    require(has(words, "--help") || has(words, "-h"), "help comes only when it is asked for");
  }
  return 0;
}
