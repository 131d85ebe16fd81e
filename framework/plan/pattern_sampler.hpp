#pragma once

#include <bitset>
#include <functional>
#include <random>
#include <string>

namespace wfcore {

/// Makes random texts that a regular expression matches. It ignores anchors and most
/// lookarounds, and knows no back references, so the caller must still match what it gives.
struct PatternSampler {
  using Lengths = std::bitset<256>;

  Lengths lengths;       ///< Those that a text can have.
  std::size_t fixed = 0; ///< At least this many of a text's characters are no random choice.
  /// `length` must be one of `lengths`.
  std::function<std::string(std::size_t length, std::mt19937_64& random)> sample;
};

/// `pattern` must be valid for Boost.Regex.
PatternSampler sampler_for(std::string_view pattern);

} // namespace wfcore
