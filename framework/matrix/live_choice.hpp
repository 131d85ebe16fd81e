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
std::optional<LiveModelSpec> read_live_choice(const Node& table, const json::value& values);

/// Reads the variables and removes them from this process, so that nothing it starts inherits a
/// key, or finds one in /proc. Those that are unset or blank are absent. Call it before any thread.
StringMap withdraw_keys(const Strings& variables);

} // namespace wfcore
