#pragma once

#include "domain/episode_job.hpp"

namespace wfcore {

/// Runs one episode in this process, from making its sandbox to its verdict.
EpisodeOutcome run_episode(const EpisodeJob& job);

} // namespace wfcore
