#pragma once

#include "plan/compatibility.hpp"

namespace wfcore {

/// Why the harness cannot pass on the task's earlier turns or files, or take as many turns as
/// `steps` has. Pure.
std::optional<Skip> prompt_skip(const ResolvedPlugin& harness, const Task& task,
                                const std::vector<Step>& steps);

} // namespace wfcore
