#pragma once

#include "plan/resolved_matrix.hpp"
#include "run/records/task_finder.hpp"

namespace wfcore {

/// Each task's place among all of the environment's, by its id.
std::map<std::string_view, std::size_t> rows_of(const ResolvedPlugin& environment);

/// wfcore's own lines, or any record that a reader knows, for the tasks that `parts` selects. Of
/// several records of one task, the first that was scored counts. Throws Error::bad_input.
Replay load_replay(const fs::path& path, const ResolvedMatrix& parts);

} // namespace wfcore
