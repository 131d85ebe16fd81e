#pragma once

#include "features/command/arguments.hpp"

namespace wfcore {

int check_command(const Arguments& arguments);

} // namespace wfcore
