#pragma once

// What goes to /verify, and what its reply means.

#include "connection.hpp"

#include <wfcore/environment.hpp>

namespace gym {

/// A call that reached the server.
struct Call {
  std::string tool;
  wf::Json arguments;
  std::string output;
  std::string seen_as{}; ///< If not empty, the verifier gets this in place of `tool`.
};

/// Copies `seen_as` from the core's ledger, which has it only if `shown_names` is set.
void take_shown_names(const wf::Array& ledger, std::vector<Call>& calls);

/// The row's text with `response` and the provenance sidecar added.
std::string verify_request(const std::string& row, const std::vector<Call>& calls,
                           const std::string& server_name, const std::string& answer);

/// Throws Error::broken unless the reply holds a reward that measures the agent.
double reward_of(const Reply& reply);

/// What the user may need to know about a reward that is not 1.
std::string explain_shortfall(const std::vector<Call>& calls);

} // namespace gym
