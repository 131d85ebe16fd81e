#pragma once

#include "values.hpp"

#include <wfcore/environment.hpp>

namespace mcp {

/// Each task's data is {files, calls, checks}; a call or a check is {tool, arguments, expect?,
/// is_error}. Throws Error::bad_input with "FILE:LINE: cause".
std::vector<wf::Task> read_tasks(const std::string& path, const Strings& tools, bool has_scratch);

} // namespace mcp
