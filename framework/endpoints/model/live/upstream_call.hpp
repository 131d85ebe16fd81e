#pragma once

#include "base/clock.hpp"
#include "domain/live_model.hpp"
#include "endpoints/model/codecs/reply_reader.hpp"
#include "endpoints/model/live/upstream_errors.hpp"
#include "support/http/call.hpp"

#include <httplib.h>

#include <atomic>
#include <condition_variable>
#include <mutex>

namespace wfcore {

/// A harness's request as the live server gets it: with the real model's name and the real key.
http::Request upstream_request(const LiveModel& model, const ModelApi& api,
                               const ModelRequest& decoded, const httplib::Request& original);

/// Why a live server gave no answer that can be used.
struct UpstreamFailure {
  UpstreamFault fault = UpstreamFault::transient;
  std::string reason; ///< Follows the model's name, and holds no part of the key.
  std::string fix;
  int status = 0;     ///< 200 for an error inside an answer.
  json::value body{}; ///< The server's error, without the key.
};

/// For an error with this body, which came with this status at this attempt.
UpstreamFailure upstream_failure(const LiveModel& model, int status, const std::string& body,
                                 int attempts = 1);

/// One request to a live model's server, with retries. Any thread may call failure() and cancel().
class UpstreamCall {
public:
  static constexpr std::size_t max_reply_bytes = std::size_t{64} << 20;

  UpstreamCall(LiveModel model, http::Request request, Clock::time_point deadline = never);

  /// Sends the request, again if it was sent before, until an answer with status 200 begins. False
  /// if none did.
  bool send();
  /// Whether that answer is an event stream.
  bool streams() const { return call_->is_event_stream(); }
  /// Waits for more of its body. Empty at its end or when it breaks off; nothing after `until`.
  std::optional<std::string> read(Clock::time_point until = never);
  std::string read_all();
  /// Why the latest attempt failed, if it did.
  std::optional<UpstreamFailure> failure();

  void cancel();

private:
  /// Throws http::Failure. The answer is the proxy's if that refuses a tunnel.
  void start_attempt(const std::optional<Url>& proxy);
  void set_failure(std::optional<UpstreamFailure> failure);

  LiveModel model_;
  http::Request request_;
  Clock::time_point deadline_;
  std::optional<http::Socket> socket_;
  std::optional<http::Call> call_;
  std::size_t received_ = 0;

  std::mutex mutex_;
  std::condition_variable cancelling_;
  std::optional<UpstreamFailure> failure_;
  std::atomic<bool> cancelled_ = false;
};

} // namespace wfcore
