#pragma once

#include "protocol/wire_log.hpp"

#include <wfcore/driven_harness.hpp>

namespace gym_agent {

/// A client of the agent server, for one rollout. Its methods throw Error::refused.
class AgentServer {
public:
  AgentServer(const wf::DrivenTurn& turn, protocol::WireLog& log) : turn_(turn), log_(log) {}

  /// The older protocol, in which the agent seeds and verifies. Returns the rollout.
  wf::Json run(const wf::Json& row) { return post("/run", row); }
  /// The newer one, in which the caller does. Returns the agent's response.
  wf::Json respond_in_session(const wf::Json& row, const wf::Array& tool_accesses);

private:
  wf::Json post(const std::string& path, const wf::Json& body);

  const wf::DrivenTurn& turn_;
  protocol::WireLog& log_;
  wf::StringMap cookies_; ///< Each "NAME=value", by its name.
};

} // namespace gym_agent
