#pragma once

#include "plan/compatibility.hpp"

namespace wfcore {

/// Why the tools that this exposure sends by MCP would not all reach the model: their names, their
/// schemas, or how they are listed. Pure.
std::optional<Skip> mcp_tools_skip(const ResolvedPlugin& harness, const ResolvedPlugin& environment,
                                   const std::string& exposure);

} // namespace wfcore
