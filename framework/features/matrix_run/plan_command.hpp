#pragma once

#include "features/command/arguments.hpp"

namespace wfcore {

int plan_command(const Arguments& arguments);

} // namespace wfcore
