#pragma once

// The scripted model starts a step's solve.sh through the harness's shell tool. That call returns
// within seconds, so the tool's own timeout never ends a long solution; the verifier waits for it.

#include "task_folder.hpp"

namespace harbor {

/// For the step with this index. Where place_solution() has not run, as in a replay or in another
/// stack's sandbox, they write a small solution out themselves and run it in the foreground.
wf::Array solution_steps(const TaskFolder& task, std::size_t step, const Options& options);

/// Puts /solution, and what those steps run, into the sandbox. Leaves it in the phase "start".
void place_solution(const wf::Sandbox& sandbox, const TaskFolder& task, std::size_t step,
                    const Options& options);

/// Waits for solve.sh, or ends it at the limit. Returns what went wrong with it, if anything.
std::string await_solution(const wf::Sandbox& sandbox, std::size_t step,
                           std::chrono::seconds limit);

} // namespace harbor
