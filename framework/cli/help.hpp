#pragma once

#include "cli/command_line.hpp"

namespace wfcore {

/// What --help prints, for the whole program or for one of its commands.
std::string help_text(const Grammar& grammar);

} // namespace wfcore
