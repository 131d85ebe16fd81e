#include "endpoints/tools/command_line.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "domain/tool_servers.hpp"
#include "endpoints/tools/schema_types.hpp"

#include <wfcore/spelling.hpp>

namespace wfcore {
namespace {

/// Takes all arguments as JSON. Flags cannot express a null, a NUL byte, a number where text is
/// expected, or a key with "=" in it.
constexpr const char* json_flag = "arguments-json";

/// A string if the schema allows one, and else parsed as JSON. Invalid JSON stays a string, which
/// the app then refuses.
json::value typed_value(const std::string& text, const json::value& schema) {
  const Strings types = types_of(schema);
  const bool is_text = has(types, "string") || (types.empty() && field(schema, "$ref").is_null());
  return is_text ? json::value(text) : try_parse_json(text).value_or(json::value(text));
}

std::string app_help(const Toolset& toolset, const std::string& app) {
  std::string text = fmt::format(
      "usage: {0} COMMAND [--PARAMETER=VALUE]...\n       {0} COMMAND --help\n\ncommands:\n", app);
  const std::vector<const OfferedTool*> tools = tools_of_app(toolset, app);
  for (const OfferedTool* tool : tools) {
    text +=
        fmt::format("  {}\n      {}\n", address_of(toolset, tool->name).command, summary_of(*tool));
  }
  const std::string instructions =
      tools.empty() ? "" : server_part(toolset, tools.front()->server).instructions;
  return instructions.empty() ? text : text + "\n" + instructions;
}

std::string command_help(const Address& address, const OfferedTool& tool) {
  std::string text = fmt::format("usage: {} {} [--PARAMETER=VALUE]...\n\n{}\n\nparameters:\n",
                                 address.app, address.command, trim(tool.description));
  const Strings required = strings_at(tool.input_schema, "required");
  for (const auto& property : object_at(tool.input_schema, "properties")) {
    const std::string name(property.key());
    const Strings types = types_of(property.value());
    text += fmt::format("  --{}={}{}\n", name, types.empty() ? "value" : join(types, "|"),
                        has(required, name) ? "  (required)" : "");
    json::object rest =
        property.value().is_object() ? property.value().get_object() : json::object();
    rest.erase("type");
    rest.erase("description");
    for (const std::string& line :
         {text_at(property.value(), "description"), rest.empty() ? "" : dump(rest)}) {
      text += line.empty() ? "" : "      " + line + "\n";
    }
  }
  return text +
         fmt::format(
             "\nWrite arrays and objects as JSON. --{}=OBJECT gives all parameters at once.\n",
             json_flag);
}

void add_argument(json::object& arguments, const std::string& name, json::value value) {
  if (!arguments.emplace(name, std::move(value)).second) {
    throw Error::bad_input(fmt::format("--{} is given twice", excerpt(name, 80)));
  }
}

/// Nothing if help is asked for.
std::optional<json::object> parse_arguments(const OfferedTool& tool, const Strings& words) {
  const json::value& properties = field(tool.input_schema, "properties");
  json::object arguments;
  for (auto word = words.begin() + 2; word != words.end(); ++word) {
    if (*word == "--help" || *word == "-h") {
      return std::nullopt;
    }
    const std::size_t equals = word->find('=');
    if (!word->starts_with("--") || equals == 2 || word->size() == 2) {
      throw Error::bad_input(
          fmt::format("expected --PARAMETER=VALUE, not '{}'", excerpt(*word, 80)));
    }
    const std::string name = word->substr(2, equals == std::string::npos ? equals : equals - 2);
    const json::value& schema = field(properties, name);
    const bool value_follows = word + 1 != words.end() && !(word + 1)->starts_with("--");
    if (equals == std::string::npos && !value_follows && !has(types_of(schema), "boolean")) {
      throw Error::bad_input(fmt::format("--{0} needs a value: --{0}=VALUE", excerpt(name, 80)));
    }
    const std::string text = equals != std::string::npos ? word->substr(equals + 1)
                             : value_follows             ? *++word
                                                         : "true";
    if (name != json_flag) {
      add_argument(arguments, name, typed_value(text, schema));
    } else if (const auto whole = try_parse_json(text); whole && whole->is_object()) {
      for (const auto& member : whole->get_object()) {
        add_argument(arguments, member.key(), member.value());
      }
    } else {
      throw Error::bad_input(fmt::format("--{} must be a JSON object", json_flag));
    }
  }
  return arguments;
}

} // namespace

std::variant<std::string, Step> parse_command_line(const Toolset& toolset, const Strings& words) {
  const std::string app = words.empty() ? "" : words[0];
  if (!has(app_names(toolset), app)) {
    throw Error::bad_input(fmt::format("there is no app '{}'", excerpt(app, 80)));
  }
  if (words.size() == 1) {
    throw Error::bad_input(app_help(toolset, app));
  }
  if (words[1] == "--help" || words[1] == "-h") {
    return app_help(toolset, app);
  }
  const Address address{app, words[1]};
  const OfferedTool* tool = tool_at(toolset, address);
  if (tool == nullptr) {
    Strings commands;
    for (const OfferedTool* other : tools_of_app(toolset, app)) {
      commands.push_back(address_of(toolset, other->name).command);
    }
    throw Error::bad_input(fmt::format("{} has no command '{}'{}", app, excerpt(words[1], 80),
                                       wf::did_you_mean(words[1], commands)));
  }
  if (std::any_of(words.begin(), words.end(),
                  [](const std::string& word) { return valid_utf8(word) != word; })) {
    throw Error::bad_input("an argument is not valid UTF-8");
  }
  auto arguments = parse_arguments(*tool, words);
  if (!arguments) {
    return command_help(address, *tool);
  }
  return Step{.tool = tool->name, .arguments = std::move(*arguments)};
}

Strings command_line_for(const Toolset& toolset, const Step& call) {
  const Address address = address_of(toolset, call.tool);
  const OfferedTool* tool = toolset.find(call.tool);
  Strings words{address.app, address.command};
  // The schema of a tool that appears later is not known yet, and JSON needs none.
  bool fits_flags = call.arguments.is_object() && (tool != nullptr || !toolset.may_change);
  for (const auto& member : fits_flags ? call.arguments.get_object() : json::object()) {
    const std::string name(member.key());
    const std::string text = member.value().is_string() ? std::string(member.value().get_string())
                                                        : dump(member.value());
    words.push_back(fmt::format("--{}={}", name, text));
    // A harness may refuse or alter a command that holds a control character.
    const bool plain =
        std::none_of(words.back().begin(), words.back().end(), [](unsigned char letter) {
          return letter < ' ' && letter != '\n' && letter != '\t';
        });
    fits_flags =
        fits_flags && plain && !name.empty() && name != json_flag && !contains(name, "=") &&
        typed_value(text, tool != nullptr ? field(field(tool->input_schema, "properties"), name)
                                          : json::value()) == member.value();
  }
  return fits_flags ? words
                    : Strings{address.app, address.command,
                              fmt::format("--{}={}", json_flag, dump(call.arguments))};
}

} // namespace wfcore
