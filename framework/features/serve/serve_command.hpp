#pragma once

#include "features/command/arguments.hpp"

namespace wfcore {

int serve_command(const Arguments& arguments);

} // namespace wfcore
