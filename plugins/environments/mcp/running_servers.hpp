#pragma once

#include "mcp_client/server_group.hpp"
#include "scratch.hpp"
#include "settings.hpp"

#include <list>

namespace mcp {

/// The servers of one episode, or of the plan, with the scratch folder that they share.
class RunningServers {
public:
  /// Writes the task's files, runs its setup commands, and starts every server. `task` is a task's
  /// data; see read_tasks(). Throws Error::broken.
  RunningServers(const Settings& settings, const Json& task, bool planning);

  ServerGroup& group() { return *group_; }

private:
  std::string with_scratch(const std::string& text) const;
  void run_setup(const Json& step, const Settings& settings) const;
  std::unique_ptr<Program> start(const ServerSpec& server, const Settings& settings, bool planning);

  std::optional<Scratch> scratch_;
  std::list<Scratch> package_copies_;
  std::optional<ServerGroup> group_;
};

} // namespace mcp
