#pragma once

#include "connection.hpp"

#include <wfcore/environment.hpp>

namespace gym {

/// The tasks, and every tool that any row names. A task's data is {row}, where `row`
/// is the line as written, so that the server gets its numbers unrounded.
wf::Catalog read_catalog(const std::string& tasks_file);

/// What the server lists over MCP. Empty if it has no such endpoint.
std::vector<wf::Tool> listed_tools(Connection server, std::chrono::seconds limit);

/// Whether `POST /NAME` can be a tool: the name is one plain segment, and no route of Gym's own.
bool is_tool_route(std::string_view name);

} // namespace gym
