#pragma once

#include "running_servers.hpp"

namespace mcp {

/// Passes the agent's calls to the servers, and compares their results with what the task expects.
class ServerEpisode : public wf::Episode {
public:
  /// `task` is a task's data; see read_tasks().
  ServerEpisode(const Settings& settings, Json task)
      : task_(std::move(task)), running_(settings, task_, false), servers_(running_.group()) {}

  wf::ToolResult call(const std::string& tool, const Json& arguments) override {
    return pass_on(tool, arguments, nullptr);
  }
  wf::ToolResult call_with(const std::string& tool, const Json& arguments,
                           wf::Client client) override {
    return pass_on(tool, arguments, &client);
  }
  std::optional<std::vector<wf::Tool>> changed_tools() override { return servers_.changed_tools(); }
  wf::Verdict verify(const Array& calls) override;

private:
  wf::ToolResult pass_on(const std::string& tool, const Json& arguments, const wf::Client* client);
  /// Waits for the server to offer the tool of a call or check. Throws if it does not.
  void require_tool(const Json& step);

  Json task_;
  RunningServers running_;
  ServerGroup& servers_;
  std::map<std::string, Array> results_; ///< By tool.
  std::size_t calls_made_ = 0;
  bool follows_solution_ = true; ///< Every call so far was the solution's next.
};

} // namespace mcp
