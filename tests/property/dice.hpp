#pragma once

#include "kit/kit.hpp"

#include <random>

namespace wfcore::test {

/// The same seed gives the same throws with any standard library.
class Dice {
public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  /// Both ends included.
  std::size_t between(std::size_t least, std::size_t most) {
    return least + engine_() % (most - least + 1);
  }
  bool one_in(std::size_t count) { return between(1, count) == 1; }

  template <class Items>
  auto& among(Items& items) {
    return items[between(0, items.size() - 1)];
  }

private:
  std::mt19937_64 engine_;
};

/// Tries a property on seeds that count up from $WFCORE_SEED, or from 0. A failure names its seed.
inline void for_seeds(std::uint64_t count, const std::function<void(Dice&)>& property) {
  const std::uint64_t first = std::stoull(host_variable("WFCORE_SEED").value_or("0"));
  for (std::uint64_t seed = first; seed != first + count; ++seed) {
    INFO("WFCORE_SEED=", seed);
    Dice dice(seed);
    property(dice);
  }
}

} // namespace wfcore::test
