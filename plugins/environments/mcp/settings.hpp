#pragma once

#include "mcp_client/connection.hpp"

namespace mcp {

/// How to reach one server, with every variable filled in but {scratch}.
struct ServerSpec {
  std::string name{};
  Strings command{}; ///< Empty for a server behind a URL.
  StringMap variables{};
  std::string cwd{}; ///< Empty for the scratch folder.
  Remote remote{};
  std::string headers_helper{}; ///< A shell command that prints more headers.
  std::chrono::seconds timeout{};
};

struct Settings {
  std::vector<ServerSpec> servers{};
  std::string config{}; ///< The file that they come from, if any.
  std::string folder{};
  std::chrono::seconds timeout{};
  bool on_host = false;
  bool sandboxed = false;  ///< Whether the servers' commands are.
  Strings private_paths{}; ///< What a sandbox must not show.
  Array secrets{};         ///< Those that are not in the matrix; see `describe` in abi.h.

  bool has_command() const {
    return std::ranges::any_of(servers, [](const ServerSpec& one) { return !one.command.empty(); });
  }
};

/// Empty if it is not set.
std::string host_value(const std::string& name);
/// `path` is a list of folders, as in PATH.
std::optional<std::string> program_on_path(const std::string& name, const std::string& path);
/// On the host's PATH, unless the name has a slash. Throws Error::broken if it cannot be run.
std::string find_program(const std::string& name);
bool is_http_url(const std::string& text);
/// With `_` for each character that some harness refuses in a server's name.
std::string portable_name(std::string name);

Json declared_settings();
/// Throws Error::bad_setting for settings that contradict each other, Error::bad_input for a wrong
/// `config` file, and Error::broken if the host lacks a variable.
Settings resolve_settings(const Json& given);

} // namespace mcp
