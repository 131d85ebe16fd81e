#pragma once

#include "features/command/arguments.hpp"

namespace wfcore {

int diff_command(const Arguments& arguments);

} // namespace wfcore
