#pragma once

// Episodes in ATIF, the Agent Trajectory Interchange Format that Harbor defines.

#include "features/report/overview.hpp"

namespace wfcore {

/// Writes trajectory.json beside each conversation.json. Throws, after it has tried them all.
void write_trajectories(const Overview& run);

} // namespace wfcore
