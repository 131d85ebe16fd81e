#pragma once

#include "settings.hpp"

namespace mcp {

struct SandboxedCommand {
  Strings argv; ///< The first word is a path.
  StringMap variables{};
  std::string cwd{}; ///< It is empty inside, unless it is among the paths that are shown.
  Strings readable{};
  Strings writable{};
};

/// The command line that runs it under bubblewrap, with no network. Beside its own paths it can
/// read the system, the setting `folder` without its private files, the program's installation and
/// the files that `argv` names. Throws Error::broken if this machine cannot make such a sandbox.
Strings in_sandbox(const SandboxedCommand& command, const Settings& settings);

} // namespace mcp
