#pragma once

#include "values.hpp"

#include <wfcore/environment.hpp>

namespace mcp {

/// What a tasks file may rely on.
struct ServerTraits {
  Strings tools; ///< At the start.
  bool tools_may_change = false;
  bool has_scratch = false;
};

/// Each task's data is {files, calls, checks}. A call or a check is {tool, arguments, expect?,
/// is_error?, place?}, where `place` is "FILE:LINE" for a tool that an earlier call has to add.
/// Throws Error::bad_input with "FILE:LINE: cause".
std::vector<wf::Task> read_tasks(const std::string& path, const ServerTraits& server);

} // namespace mcp
