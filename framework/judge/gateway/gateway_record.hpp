#pragma once

#include "base/clock.hpp"
#include "domain/problem.hpp"
#include "domain/seam.hpp"

#include <set>

namespace wfcore {

struct GatewayFault {
  std::optional<Seam> seam{}; ///< Nothing for an error, which says nothing of the workflow.
  Problem problem{};
};

/// What a comparison of a gateway's two sides found.
struct GatewayFindings {
  std::optional<GatewayFault> fault{};
  std::set<std::string> minor{}; ///< Each completes "it lost ...".
};

/// What the gateway in front of the model did in one episode. The transcript beside it is of the
/// harness's side, so the other checks see only what the harness did.
struct GatewayRecord {
  std::string name{};
  std::optional<GatewayFault> fault{};   ///< The episode was stopped for it.
  std::optional<GatewayFault> failure{}; ///< Of the last request, which the harness may repeat.
  Milliseconds awaited{};                ///< How long the last request went unanswered, if it did.
  std::set<std::string> minor{};
  StringMap warnings{}; ///< By topic, so that each comes once. Each follows the gateway's name.
  std::map<std::string, json::value> evidence{}; ///< By the file's name.
};

} // namespace wfcore
