#pragma once

#include "mcp_client/server_group.hpp"

namespace mcp {

/// Each task's data is {files, setup, calls, checks}. A setup step is {argv, place}. A call or a
/// check is {tool, arguments, expect?, is_error?, place?}, where `place` is only there for a tool
/// that an earlier call has to add. A place is "FILE:LINE". Without `servers`, tools are not
/// checked. Throws Error::bad_input with "FILE:LINE: cause".
std::vector<wf::Task> read_tasks(const std::string& path, bool has_scratch,
                                 const ServerGroup* servers);

} // namespace mcp
