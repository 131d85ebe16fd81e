#include "judge/flakes.hpp"

#include "base/text.hpp"
#include "judge/reward_rates.hpp"

#include <fmt/format.h>

#include <cmath>

namespace wfcore {
namespace {

/// The least failure rate that `clean` passes in a row rule out with 95% confidence.
double rate_ruled_out(std::size_t clean) {
  return 1 - std::pow(0.05, 1 / static_cast<double>(clean));
}

} // namespace

void Flakes::add(const Result& result) {
  if (result.kind != ResultKind::episode || result.status == Status::skip ||
      (!result.repeat && result.attempts.empty())) {
    return;
  }
  Count& count = counts_[result.id];
  for (const Result& attempt : result.attempts.empty() ? std::vector{result} : result.attempts) {
    ++count.attempts;
    count.failures += attempt.status == Status::pass || attempt.status == Status::xpass ? 0 : 1;
  }
}

std::map<std::string, Flakes::Count> Flakes::found() const {
  auto flakes = counts_;
  std::erase_if(flakes, [](const auto& entry) {
    return entry.second.failures == 0 || entry.second.failures == entry.second.attempts;
  });
  return flakes;
}

Strings Flakes::lines() const {
  Strings said;
  for (const auto& [id, count] : found()) {
    const double rate = static_cast<double>(count.failures) / static_cast<double>(count.attempts);
    const Interval interval = wilson_interval(rate, count.attempts);
    said.push_back(fmt::format("{} failed {} of {} attempts: {:.0f}% (95%: {:.0f}% to {:.0f}%)", id,
                               count.failures, count.attempts, 100 * rate, 100 * interval.low,
                               100 * interval.high));
  }
  std::map<std::size_t, std::size_t> clean_by_attempts;
  for (const auto& [id, count] : counts_) {
    if (count.failures == 0 && count.attempts > 1) {
      ++clean_by_attempts[count.attempts];
    }
  }
  for (const auto& [attempts, episodes] : clean_by_attempts) {
    // Rounded up, so that it claims no more than is known.
    said.push_back(fmt::format("{} passed {} times of {}, which rules out a flake rate of {:.1f}% "
                               "or more for each (95% confidence)",
                               count_of(episodes, "episode"), attempts, attempts,
                               std::ceil(1000 * rate_ruled_out(attempts)) / 10));
  }
  return said;
}

} // namespace wfcore
