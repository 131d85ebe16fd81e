#include "config_variables.hpp"

#include "settings.hpp"

#include <filesystem>

namespace mcp {
namespace {

bool has_any(const std::string& text, int (*is_kind)(int)) {
  return std::ranges::any_of(text, [=](unsigned char letter) { return is_kind(letter) != 0; });
}

bool looks_like_key(const std::string& word) {
  constexpr std::size_t shortest_key = 20;
  return word.size() >= shortest_key && !word.starts_with('-') &&
         word.find_first_of("/@=. ") == std::string::npos && has_any(word, ::isalpha) &&
         std::ranges::count_if(word, [](char letter) { return letter >= '0' && letter <= '9'; }) >
             2;
}

} // namespace

std::string ConfigVariables::filled(std::string_view text, const StringMap& own) {
  std::string result;
  for (std::size_t open = 0; (open = text.find("${")) != std::string_view::npos;) {
    const std::size_t close = text.find('}', open);
    if (close == std::string_view::npos) {
      break;
    }
    const auto value = value_of(std::string(text.substr(open + 2, close - open - 2)), own);
    result.append(text.substr(0, value ? open : close + 1)).append(value.value_or(""));
    text.remove_prefix(close + 1);
  }
  return result.append(text);
}

std::optional<std::string> ConfigVariables::value_of(const std::string& reference,
                                                     const StringMap& own) {
  const std::size_t colon = reference.find(':');
  const std::string name = reference.substr(0, colon);
  const std::string detail = colon == std::string::npos ? "" : reference.substr(colon + 1);
  const StringMap predefined{
      {"workspaceFolder", workspace_},
      {"workspaceRoot", workspace_},
      {"cwd", workspace_},
      {"CLAUDE_PROJECT_DIR", workspace_},
      {"workspaceFolderBasename", std::filesystem::path(workspace_).filename()},
      {"userHome", host_value("HOME")},
      {"pathSeparator", "/"},
      {"/", "/"}};
  if (const auto found = predefined.find(name); found != predefined.end()) {
    return found->second;
  }
  if (name == "env" || name == "input") {
    return name == "env" ? from_host(detail) : input(detail);
  }
  if (name == "config" || name == "command") {
    throw Error::broken("only VS Code can fill in ${" + reference + "}",
                        "write the value, or ${env:NAME}, in its place");
  }
  if (colon != std::string::npos && !detail.starts_with('-')) {
    return std::nullopt; // a shell's
  }
  if (const std::string value = from_host(name); !value.empty() || !detail.empty()) {
    return value.empty() ? detail.substr(1) : value;
  }
  const bool is_name = std::ranges::all_of(
      name, [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; });
  if (!is_name || own.contains(name) || !has_any(name, ::isupper)) {
    return std::nullopt;
  }
  throw Error::broken("the variable " + name + " is not set", "export " + name);
}

std::string ConfigVariables::from_host(const std::string& name) {
  std::string value = host_value(name);
  note_secret(name, value, "host");
  return value;
}

std::string ConfigVariables::input(const std::string& id) {
  if (const auto found = given_.find(id); found != given_.end()) {
    return found->second;
  }
  for (const Json& input : items_of(declared_)) {
    if (text_of(input["id"]) == id && input["default"].is_string()) {
      if (is_true(input["password"])) {
        note_secret(id, input["default"].string(), "credential");
      }
      return input["default"].string();
    }
  }
  throw Error::broken("the input " + quote(id) + " has no value",
                      "set inputs = { " + quote(id) +
                          " = \"${NAME}\" } in the environment's table");
}

void ConfigVariables::note_secret(const std::string& name, const std::string& value,
                                  const char* kind) {
  if (!value.empty()) {
    secrets_.emplace_back(Object{{"name", name}, {"value", value}, {"kind", kind}});
  }
}

void ConfigVariables::note_secret_arguments(const Strings& words) {
  std::string option;
  for (const std::string& word : words) {
    if (option.starts_with('-') && !word.starts_with('-')) {
      note_secret(option, word, "by-name");
    }
    // Such as --api-key=VALUE, TOKEN=VALUE and "Authorization: VALUE".
    if (const std::size_t end = word.find_first_of("=:");
        end != std::string::npos && !common::contains(word, "${")) {
      note_secret(word.substr(0, end), word.substr(end + 1), "by-name");
    }
    if (common::contains(word, "://") || looks_like_key(word)) {
      note_secret("args", word, looks_like_key(word) ? "credential" : "value");
    }
    option = word.find('=') == std::string::npos ? word : "";
  }
}

} // namespace mcp
