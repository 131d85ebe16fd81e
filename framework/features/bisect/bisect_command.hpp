#pragma once

#include "features/command/arguments.hpp"

namespace wfcore {

int bisect_command(const Arguments& arguments);

} // namespace wfcore
