#pragma once

#include "features/command/arguments.hpp"

namespace wfcore {

int install_command(const Arguments& arguments);
int list_command(const Arguments& arguments);
int sweep_command(const Arguments& arguments);
int new_command(const Arguments& arguments);
int schema_command(const Arguments& arguments);

} // namespace wfcore
