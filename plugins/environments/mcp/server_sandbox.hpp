#pragma once

#include "settings.hpp"

namespace mcp {

/// The command line that runs `argv` under bubblewrap, with no network. It can write only in
/// `scratch`, and can read the system, the setting `folder` without its private files, the
/// program's installation and the files that `argv` names. Throws Error::broken if this machine
/// cannot make such a sandbox.
Strings in_sandbox(const Strings& argv, const Settings& settings, const std::string& scratch);

} // namespace mcp
