#pragma once

#include <wfcore/serving_harness.hpp>

#include <atomic>

namespace gym_agent {

/// What the server does wrong on purpose.
enum class Fault { none, seed, verify, masked };

/// Poses as Gym's resources server for one rollout. Calls and the verdict are the environment's.
class ResourcesServer {
public:
  struct Setup {
    wf::Json row;
    std::string session; ///< The value of its cookie.
    /// What a seed's reply says of MCP. Null for a server without `expose_tools_over_mcp`.
    wf::Json mcp{};
    Fault fault = Fault::none;
  };

  static constexpr const char* cookie_name = "wfcore-session";

  explicit ResourcesServer(Setup setup) : setup_(std::move(setup)) {}

  /// `route` is "seed_session", "verify", or a tool's name.
  wf::ServedReply answer(const std::string& route, const wf::ServedRequest& request,
                         const wf::Agent& agent);
  /// For the protocol in which the caller seeds and verifies. Returns the verifier's reply.
  wf::ServedReply verify_for_caller(const wf::Json& response, const wf::Agent& agent);

  bool was_faulty() const { return was_faulty_; }
  /// Whether the environment's own verifier failed.
  bool verifier_failed() const { return verifier_failed_; }

private:
  wf::ServedReply seed(const wf::Json& body);
  wf::ServedReply verify(wf::Json body, bool in_session, const wf::Agent& agent);
  wf::ServedReply fail();
  std::string lost_key(const wf::Json& body) const;
  wf::Json submission_of(const wf::Json& body, bool in_session) const;

  Setup setup_;
  std::string seed_flaw_;
  std::atomic<bool> was_faulty_ = false;
  std::atomic<bool> verifier_failed_ = false;
};

} // namespace gym_agent
