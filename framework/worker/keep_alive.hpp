#pragma once

#include "base/clock.hpp"
#include "worker/worker_side.hpp"

#include <future>

namespace wfcore {

/// Keeps a worker from counting as hung during a step that has a limit of its own, such as a build
/// or a verifier. Past `limit` it falls silent, so a step that really hangs is still ended.
class KeepAlive {
public:
  explicit KeepAlive(Milliseconds limit) {
    if (limit > 0ms) {
      sender_ = std::async(
          std::launch::async, [ended = ended_.get_future(), deadline = Clock::now() + limit] {
            while (ended.wait_for(1s) == std::future_status::timeout && Clock::now() < deadline) {
              send_event({{"alive", true}});
            }
          });
    }
  }
  KeepAlive(const KeepAlive&) = delete;
  KeepAlive& operator=(const KeepAlive&) = delete;
  ~KeepAlive() { ended_.set_value(); }

private:
  std::promise<void> ended_;
  std::future<void> sender_;
};

} // namespace wfcore
