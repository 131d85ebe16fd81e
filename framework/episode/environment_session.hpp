#pragma once

#include "episode/observations.hpp"
#include "plugin/instance.hpp"
#include "sandbox/sandbox.hpp"

namespace wfcore {

/// One task of an environment, open in a sandbox.
class EnvironmentSession {
public:
  EnvironmentSession(const Instance& environment, const Task& task, Sandbox& sandbox);
  EnvironmentSession(const EnvironmentSession&) = delete;
  EnvironmentSession& operator=(const EnvironmentSession&) = delete;
  ~EnvironmentSession();

  ToolResult call(const std::string& tool, const json::value& arguments,
                  const ClientChannel& client) const;
  Verified verify(json::array ledger) const;

private:
  const Instance& environment_;
  const wf_environment_api& api_;
  wf_sandbox handle_;
  void* episode_ = nullptr;
};

} // namespace wfcore
