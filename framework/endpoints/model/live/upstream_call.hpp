#pragma once

#include "domain/live_model.hpp"

#include <httplib.h>

#include <condition_variable>
#include <thread>

namespace wfcore {

/// One request to a live model's server, with bounded retries. It runs on a thread of its own
/// because httplib pushes a reply at its client, and pulls one from its server.
class UpstreamCall {
public:
  static constexpr int max_attempts = 4;
  static constexpr std::size_t max_reply_bytes = std::size_t{64} << 20;

  struct Head {
    int status = 0; ///< Zero if no answer came.
    bool streams = false;
    int attempts = 0;
  };

  UpstreamCall(const std::string& origin, httplib::Request request);
  ~UpstreamCall();

  /// Waits for the answer that will not be retried.
  Head head();
  /// Waits for more of its body. Empty at the end.
  std::string read();
  /// Why the answer did not come, or not whole. For after read() has ended.
  std::string trouble();

  /// Any thread may call it. Those who wait are woken.
  void cancel();

private:
  void run(httplib::Request request);
  bool take_head(const httplib::Response& response, int attempt, std::chrono::milliseconds& pause);
  bool take_bytes(std::string_view bytes);

  httplib::Client client_;
  std::mutex mutex_;
  std::condition_variable changed_;
  Head head_;
  std::string unread_;
  std::size_t received_ = 0;
  std::string trouble_;
  bool cancelled_ = false;
  bool done_ = false;
  std::jthread thread_;
};

/// Whether the status is the server's trouble, which may pass.
inline bool is_transient(int status) {
  return status == 408 || status == 429 || status >= 500;
}

} // namespace wfcore
