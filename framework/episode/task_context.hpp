#pragma once

#include "episode/context.hpp"

namespace wfcore {

/// The skills and MCP servers that a task brings in its own sandbox, as a harness is given them.
struct TaskContext {
  json::array mcp_servers{}; ///< For the turn's list of that name.
  std::string prompt_ending{};
  Strings warnings{};
};

/// Copies the skills to where the harness looks. A server whose transport it lacks is described in
/// the prompt instead.
TaskContext pack_task_context(Sandbox& sandbox, const TaskSetup& setup, const std::string& harness,
                              const Constraints& constraints);

} // namespace wfcore
