#pragma once

#include <string>

namespace agent {

/// Runs `command` with sh, and returns what it printed and, if that is not 0, its exit status.
std::string run_shell(const std::string& command);

} // namespace agent
