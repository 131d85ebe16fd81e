#pragma once

#include "values.hpp"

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
  StringMap secrets; ///< The values that came from `${NAME}`, by name.

  /// With `${NAME}` in place of each secret.
  std::string without_secrets(std::string text) const;
};

Json declared_settings();
/// Throws Error::bad_setting for settings that contradict each other.
void check_settings(const Json& given);
/// Throws Error::broken if the host lacks a variable or the program.
Settings resolve_settings(const Json& given);

} // namespace mcp
