#pragma once

// The messages that a running tool sends to the MCP client: progress, log lines and requests.

#include "base/json.hpp"
#include "endpoints/tools/ledger.hpp"

#include <condition_variable>
#include <deque>
#include <thread>

namespace wfcore {

/// Requests to the client that wait for its answer, which comes in a POST of its own.
class ClientRequests {
public:
  /// Zero waits until close().
  explicit ClientRequests(Milliseconds patience = 0ms) : patience_(patience) {}

  /// Calls `send` with a fresh id, and waits. Throws Error::refused for an error or no answer.
  json::value ask(const std::function<void(std::int64_t id)>& send);
  void take_answer(const json::value& response);
  void close();

private:
  Milliseconds patience_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::int64_t last_id_ = 0;
  std::map<std::int64_t, json::value> answers_; ///< Null while it is awaited.
  bool closed_ = false;
};

/// Gives the next message for the client, or null if there was none for a moment. The last is the
/// response.
using MessageSource = std::function<json::value()>;

/// A call whose response the client is waiting for.
struct PendingCall {
  MessageSource next;
  std::shared_ptr<Cancellation> cancellation = std::make_shared<Cancellation>();
};

/// One tool call on a thread of its own, as the messages that it sends; the last is its response.
class CallStream {
public:
  CallStream(ClientRequests& requests, const json::value& progress_token,
             std::function<json::value(const ClientChannel&)> call);

  /// As a MessageSource.
  json::value next();

  static bool is_response(const json::value& message) {
    return message.is_object() && field(message, "method").is_null();
  }

private:
  void push(json::value message);

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<json::value> messages_;
  std::jthread thread_;
};

} // namespace wfcore
