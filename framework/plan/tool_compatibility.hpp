#pragma once

#include "plan/compatibility.hpp"

namespace wfcore {

/// Why the tools that this exposure sends by MCP would not all reach the model: their names, their
/// schemas, or how they are listed. Pure.
std::optional<Skip> mcp_tools_skip(const ResolvedPlugin& harness, const ResolvedPlugin& environment,
                                   const std::string& exposure, const Toolset& toolset);

/// Why every model API of the harness would refuse these tools: their number, or, for a
/// harness that declares `raw_schemas`, their schemas. Nothing for a live model, whose server
/// decides. Pure.
std::optional<Skip> api_rules_skip(const ResolvedPlugin& harness, const ResolvedPlugin& environment,
                                   const std::string& exposure, const Model& model,
                                   const Toolset& toolset);

} // namespace wfcore
