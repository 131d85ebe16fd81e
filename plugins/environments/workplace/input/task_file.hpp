#pragma once

#include "input/source.hpp"
#include "task_rows/rows.hpp"

namespace workplace {

using task_rows::TaskRow;

/// An empty `path` means the built-in tasks.
Source task_source(const std::string& path);

/// Reads JSONL rows in NeMo Gym's shape. Throws Error::bad_input with the file, line and cause.
std::vector<TaskRow> read_tasks(const Source& source);

} // namespace workplace
