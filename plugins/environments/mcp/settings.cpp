#include "settings.hpp"

#include "support/url.hpp"

#include <wfcore/plugin.hpp>

#include <unistd.h>

#include <filesystem>
#include <sstream>

namespace mcp {
namespace {

std::string host_variable(const std::string& name) {
  const char* value = std::getenv(name.c_str()); // NOLINT(concurrency-mt-unsafe): nothing sets any
  if (value == nullptr || *value == '\0') {
    throw Error::broken("the variable " + name + " is not set", "export " + name);
  }
  return value;
}

void check_command(const Json& given) {
  const Strings command = given["command"].strings();
  for (const std::string& word : command) {
    if (word.find("{folder}") != std::string::npos && given["folder"].is_null()) {
      throw Error::bad_setting("command", "{folder} needs the setting `folder`");
    }
    if (word.starts_with("./") || word.starts_with("../")) {
      throw Error::bad_setting(
          "command",
          "the server starts in an empty folder: set folder = \".\" and write {folder}/" + word);
    }
  }
  if (!given["headers"].string_map().empty()) {
    throw Error::bad_setting("headers", "`headers` goes with `url`; a command takes `env`");
  }
}

void check_url(const Json& given) {
  if (!wfcore::parse_url(given["url"].string()) ||
      !wfcore::lower_case(given["url"].string()).starts_with("http")) {
    // The value is not quoted, since it may hold a password.
    throw Error::bad_setting("url", "`url` must be http[s]://HOST[:PORT][/PATH], with no user's "
                                    "name or password; a key goes in `headers`");
  }
  for (const std::string name : {"env", "pass_env", "folder", "on_host"}) {
    if (!given[name].is_null()) {
      throw Error::bad_setting(name, "`" + name + "` goes with `command`, not with `url`");
    }
  }
}

} // namespace

std::optional<std::string> program_on_path(const std::string& name, const std::string& path) {
  std::istringstream folders(path);
  for (std::string folder; std::getline(folders, folder, ':');) {
    const auto file = std::filesystem::absolute(std::filesystem::path(folder) / name);
    if (::access(file.c_str(), X_OK) == 0 && std::filesystem::is_regular_file(file)) {
      return file.string();
    }
  }
  return std::nullopt;
}

std::string find_program(const std::string& name) {
  const bool is_path = name.find('/') != std::string::npos;
  if (const auto found = program_on_path(name, is_path ? "/" : host_variable("PATH"))) {
    return *found;
  }
  throw Error::broken("the MCP server's program " + name +
                          (is_path ? " cannot be run" : " is not on PATH"),
                      "install it, or mend `command`");
}

Json declared_settings() {
  return Object{
      wf::setting("url", "string", "A running server's streamable HTTP endpoint"),
      wf::setting("headers", "secrets", "Sent to `url`; ${NAME} is a host variable"),
      wf::setting("command", "strings", "Starts a stdio server; may use {scratch} and {folder}"),
      wf::setting("folder", "path", "What {folder} stands for"),
      wf::setting("env", "secrets", "The command's variables; ${NAME} is a host variable"),
      wf::setting("pass_env", "strings", "Host variables that the command gets as they are"),
      wf::setting("on_host", "boolean", "Run the command in no sandbox even with a live model"),
      wf::setting("tasks_file", "path", "Tasks in TOML; default: one that only tests delivery"),
      wf::setting("server", "string",
                  "The name that harnesses know the server by; default: its own"),
      wf::setting("timeout_seconds", "integer", "The longest wait for one answer", 30)};
}

void check_settings(const Json& given) {
  const bool by_url = !given["url"].is_null();
  if (by_url != given["command"].strings().empty()) {
    throw Error::bad_setting(by_url ? "url" : "command", "set either `url` or `command`");
  }
  by_url ? check_url(given) : check_command(given);
  if (const auto seconds = given["timeout_seconds"].integer(); seconds < 1 || seconds > 86400) {
    throw Error::bad_setting("timeout_seconds", "`timeout_seconds` must be from 1 to 86400");
  }
  for (const char* table : {"headers", "env"}) {
    for (const auto& [name, value] : given[table].string_map()) {
      if (const std::size_t at = value.rfind("${");
          at != std::string::npos && value.find('}', at) == std::string::npos) {
        throw Error::bad_setting(table, "the value of " + name + " has a ${ with no }");
      }
    }
  }
}

Settings resolve_settings(const Json& given) {
  Settings settings{.url = given["url"].string_or(),
                    .timeout = std::chrono::seconds(given["timeout_seconds"].integer()),
                    .folder = given["folder"].string_or()};
  const std::string folder = given["folder"].string_or("{folder}");
  for (const std::string& word : given["command"].strings()) {
    settings.command.push_back(replaced(word, "{folder}", folder));
  }
  if (!settings.command.empty()) {
    settings.command.front() = find_program(settings.command.front());
  }
  for (const std::string& name : given["pass_env"].strings()) {
    settings.variables[name] = host_variable(name);
  }
  for (const auto& [name, value] : given["env"].string_map()) {
    settings.variables[name] = replaced(value, "{folder}", folder);
  }
  for (const auto& [name, value] : given["headers"].string_map()) {
    settings.headers[name] = value;
    if (settings.headers[name].find_first_of("\r\n") != std::string::npos) {
      throw Error::broken("the header " + name + " holds a line break", "take it out of the value");
    }
  }
  return settings;
}

} // namespace mcp
