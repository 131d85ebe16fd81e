#pragma once

#include "server.hpp"

namespace mcp {

/// Passes the agent's calls to the server, and holds their results against the task's.
class ServerEpisode : public wf::Episode {
public:
  /// `task` is a task's data; see read_tasks().
  ServerEpisode(Settings settings, Json task)
      : task_(std::move(task)), server_(std::move(settings), task_["files"].string_map()) {}

  wf::ToolResult call(const std::string& tool, const Json& arguments) override {
    return pass_on(tool, arguments, nullptr);
  }
  wf::ToolResult call_with(const std::string& tool, const Json& arguments,
                           wf::Client client) override {
    return pass_on(tool, arguments, &client);
  }
  wf::Verdict verify(const Array& calls) override;

private:
  wf::ToolResult pass_on(const std::string& tool, const Json& arguments, const wf::Client* client);

  Json task_;
  Server server_;
  std::map<std::string, Array> results_; ///< By tool.
};

} // namespace mcp
