#pragma once

#include "values.hpp"

#include <optional>

namespace mcp {

/// Stands for the episode's scratch folder in settings, tasks and all that the agent sees.
inline constexpr std::string_view scratch_mark = "{scratch}";

/// How to reach the server, with the host's variables filled in.
struct Settings {
  std::string url;
  StringMap headers;
  Strings command;
  StringMap variables;
  std::chrono::seconds timeout;
  std::string folder;
  bool sandboxed = false;
  Strings private_paths; ///< What the sandbox must not show.
};

/// `path` is a list of folders, as in PATH.
std::optional<std::string> program_on_path(const std::string& name, const std::string& path);
/// On the host's PATH, unless the name has a slash. Throws Error::broken if it cannot be run.
std::string find_program(const std::string& name);

Json declared_settings();
/// Throws Error::bad_setting for settings that contradict each other.
void check_settings(const Json& given);
/// Throws Error::broken if the host lacks a variable or the program.
Settings resolve_settings(const Json& given);

} // namespace mcp
