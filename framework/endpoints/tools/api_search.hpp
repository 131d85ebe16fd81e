#pragma once

// The two MCP tools of the api_search exposure. Every function is pure.

#include "endpoints/tools/apps.hpp"
#include "endpoints/tools/ledger.hpp"

namespace wfcore {

inline constexpr const char* search_tool = "search_endpoints";
inline constexpr const char* describe_tool = "describe_endpoint";

Toolset api_search_toolset(const std::string& server);

/// Answers one of the two about the endpoints of `apps`.
ToolResult answer_api_search(const Toolset& apps, const std::string& tool,
                             const json::value& arguments);

/// The calls by which a model learns of a tool's endpoint.
std::vector<Step> steps_to_find(const Toolset& apps, const std::string& tool);

} // namespace wfcore
