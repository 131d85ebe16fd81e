#pragma once

#include "plan/plan.hpp"

namespace wfcore::bench {

/// The seconds that an episode's harness takes on the host, with no sandbox, against endpoints that
/// are already up. Throws unless it makes the task's calls and succeeds.
double run_bare(const Planned& episode, const fs::path& scratch);

} // namespace wfcore::bench
