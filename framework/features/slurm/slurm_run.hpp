#pragma once

#include "features/command/arguments.hpp"

namespace wfcore {

/// `run --slurm`.
int slurm_run(const Arguments& arguments);

} // namespace wfcore
