#pragma once

#include "domain/result.hpp"

namespace wfcore {

struct Interval {
  double low = 0;
  double high = 1;
};

/// The 95% Wilson score interval of a rate over `trials`.
Interval wilson_interval(double rate, std::size_t trials);

/// A live model's mean reward in each workflow, over its tasks and repeats.
class RewardRates {
public:
  /// By the name of each model that has a `min_reward`.
  explicit RewardRates(std::map<std::string, double> gates) : gates_(std::move(gates)) {}

  /// Takes live episodes only. One without a reward is counted apart, never as 0.
  void add(const Result& episode);

  bool empty() const { return groups_.empty(); }
  /// A line for each workflow.
  std::string text() const;
  /// The content of rates.json.
  json::array to_json() const;
  /// A failed line of kind "reward" for each rate below its gate.
  std::vector<Result> shortfalls() const;

private:
  struct Group {
    Result line; ///< Its id and axes.
    double sum = 0;
    std::size_t scored = 0;
    std::size_t unscored = 0;
    std::int64_t input_tokens = 0;
    std::int64_t output_tokens = 0;

    double rate() const { return sum / static_cast<double>(scored); }
    std::string rate_text() const;
  };

  std::map<std::string, double> gates_;
  std::map<std::string, Group> groups_;
};

} // namespace wfcore
