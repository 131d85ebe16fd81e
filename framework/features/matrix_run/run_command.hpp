#pragma once

#include "features/command/arguments.hpp"

namespace wfcore {

int run_command(const Arguments& arguments);

} // namespace wfcore
