#pragma once

#include "domain/live_model.hpp"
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

/// Nothing for another kind. `values` are the table's, checked by its schema. Throws
/// Error::bad_input.
std::optional<LiveModelSpec> read_live_model_spec(const Node& table, const json::value& values);

} // namespace wfcore
