#pragma once

// For a command whose servers outlive it.

#include "support/process_tree.hpp"

#include <array>

namespace wfcore {

/// Kills a command that is still running, with its descendants but for those that have detached.
void end_attached(ProcessTree& tree, pid_t root);

/// Reads and drops what the processes that are left print, until they have ended or the link to the
/// worker has.
void keep_leftovers(ProcessTree& tree, int stream, int child_events, std::array<int, 2> outputs);

} // namespace wfcore
