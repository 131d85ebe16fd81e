#pragma once

// A live model's reward of 0 means something only if the workflow is sound. So each workflow first
// passes a rehearsal: one episode with the scripted model.

#include "domain/episode_job.hpp"
#include "plan/plan.hpp"

#include <mutex>
#include <set>

namespace wfcore {

/// The workflows of a run that have passed their rehearsal. Thread-safe.
class Rehearsals {
public:
  bool is_due(const Planned& episode) const;
  void note_passed(const Planned& episode);

private:
  mutable std::mutex mutex_;
  std::set<std::string> passed_;
};

/// The same workflow, on the first of its tasks that has a solution.
Planned rehearsal_of(Planned episode);

/// A live job, changed so that the script answers. The harness is still told the live model's name.
EpisodeJob scripted(EpisodeJob job);

/// The live episode's line, for a rehearsal that did not pass.
Result failed_in_rehearsal(Result rehearsed, const Result& planned);

} // namespace wfcore
