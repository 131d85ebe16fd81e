#pragma once

#include "domain/gateway.hpp"
#include "matrix/document.hpp"

namespace wfcore {

/// A [model.NAME] of kind "live".
struct LiveModelSpec {
  LiveModel model; ///< Without its key.
  std::string key_env{};
  std::size_t repeats = 1;
  std::optional<double> min_reward{};
  bool optional = false;
};

/// The server of a [model.NAME] that has the key `gateway`.
struct GatewaySpec : LiveModelSpec {
  std::string service{};
  Strings upstream_apis{};
  DispatcherAddress dispatcher{}; ///< Known once the service has been started.
};

/// Nothing for another kind. `values` are the table's, checked by its schema. Throws
/// Error::bad_input.
std::optional<LiveModelSpec> read_live_model_spec(const Node& table, const json::value& values);
/// The same, and nothing for a model without a gateway. `root` is the matrix file.
std::optional<GatewaySpec> read_gateway_spec(const Node& table, const json::value& values,
                                             const Node& root);

} // namespace wfcore
