#pragma once

#include "domain/result.hpp"

namespace wfcore {

/// Episodes that both passed and did not, over their retries and repeats.
class Flakes {
public:
  struct Count {
    std::size_t attempts = 0;
    std::size_t failures = 0;
  };

  void add(const Result& result);

  /// By id.
  std::map<std::string, Count> found() const;
  /// A line for each flake with its rate, and for repeated episodes that never failed, what rate
  /// that rules out. Empty if there is nothing to say.
  Strings lines() const;

private:
  std::map<std::string, Count> counts_;
};

} // namespace wfcore
