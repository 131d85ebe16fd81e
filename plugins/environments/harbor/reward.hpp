#pragma once

#include "config.hpp"

#include <wfcore/host.hpp>

namespace harbor {

// Both throw Error::broken for a file that Harbor would refuse, so that it never counts as 0.

Rewards rewards_from_text(const std::string& content);
Rewards rewards_from_json(const std::string& content);

/// A key that a step lacks counts as 0 there.
Rewards mean_of(const std::vector<Rewards>& steps);
wf::Json to_json(const Rewards& rewards);

/// The one under `key`. Without a key: "reward", or the only one, or the mean of several that lie
/// between 0 and 1. Throws Error::broken if there is none.
double single_reward(const Rewards& rewards, const std::string& key);

} // namespace harbor
