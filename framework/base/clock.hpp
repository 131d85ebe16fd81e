#pragma once

#include <algorithm>
#include <chrono>
#include <ctime>
#include <limits>

namespace wfcore {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Milliseconds = std::chrono::milliseconds;

inline constexpr Clock::time_point never = Clock::time_point::max();

/// A limit of zero is none.
inline Clock::time_point deadline_after(Milliseconds limit) {
  return limit == 0ms ? never : Clock::now() + limit;
}

/// The timeout that makes poll() return at `deadline`.
inline int poll_timeout(Clock::time_point deadline) {
  if (deadline == never) {
    return -1;
  }
  const auto left = std::chrono::ceil<Milliseconds>(deadline - Clock::now()).count();
  return static_cast<int>(std::clamp<Milliseconds::rep>(left, 0, std::numeric_limits<int>::max()));
}

inline double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

/// In this host's time zone.
inline std::tm local_time(std::time_t time) {
  std::tm parts{};
  ::localtime_r(&time, &parts);
  return parts;
}

} // namespace wfcore
