#pragma once

#include "input/source.hpp"

#include <wfcore/environment.hpp>

namespace workplace {

struct TaskRow {
  std::size_t line = 0;
  wf::Task task; ///< Its solution is the row's ground truth, not yet tried.
};

/// An empty `path` means the built-in tasks.
Source task_source(const std::string& path);

/// Reads JSONL rows in NeMo Gym's shape. Throws Error::bad_input with the file, line and cause.
std::vector<TaskRow> read_tasks(const Source& source);

} // namespace workplace
