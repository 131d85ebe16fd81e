#pragma once

// Episodes in ATIF, the Agent Trajectory Interchange Format that Harbor defines.

#include "report/overview.hpp"

namespace wfcore {

/// `conversation` is the content of conversation.json. Nothing if it has no message, since a
/// trajectory needs a step. Pure.
std::optional<json::object> trajectory_of(const Result& attempt, const json::value& conversation,
                                          const std::string& harness_version);

/// Writes trajectory.json beside each conversation.json. Throws, after it has tried them all.
void write_trajectories(const Overview& run);

} // namespace wfcore
