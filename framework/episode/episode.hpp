#pragma once

#include "episode/job.hpp"

namespace wfcore {

/// Runs one episode in this worker process. The reply is
/// {status, seam, reason, fix, warnings, reward, state_digest, calls, refused_calls,
/// harness_seconds,
///  sandbox: "removed" | "kept" | "left", enter, evidence: {FILE: content}}.
json::object run_episode(const EpisodeJob& job);

} // namespace wfcore
