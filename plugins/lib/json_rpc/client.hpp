#pragma once

#include "json_rpc/message.hpp"

#include <functional>

namespace json_rpc {

/// Matches responses to requests, and answers the other side's requests. It does no I/O itself: the
/// owner gives it a way to send, and passes each message that arrives to take().
class Client {
public:
  using Send = std::function<void(const Json& message)>;
  /// Gets the other side's requests and notifications. A notification's outcome is dropped.
  using Handler = std::function<Outcome(const Message& message)>;

  Client(Send send, Handler handler) : send_(std::move(send)), handler_(std::move(handler)) {}

  void notify(const std::string& method, const Json& params) const {
    send_(notification(method, params));
  }

  /// Sends a request, and returns its id.
  std::int64_t begin(const std::string& method, const Json& params) {
    const std::int64_t id = ++last_id_;
    requests_[id].method = method;
    send_(request(id, method, params));
    return id;
  }

  /// False for a response to no open request.
  bool take(const Message& message) {
    if (!message.is_response()) {
      const Outcome outcome = handler_(message);
      if (!message.id().is_null()) {
        send_(response(message.id(), outcome));
      }
      return true;
    }
    const auto open = requests_.find(message.id().is_integer() ? message.id().integer() : 0);
    if (open == requests_.end() || open->second.outcome) {
      return false;
    }
    open->second.outcome = message.outcome();
    return true;
  }

  /// These three are for a request that was begun and is not finished.
  const std::string& method_of(std::int64_t id) const { return requests_.at(id).method; }
  bool answered(std::int64_t id) const { return requests_.at(id).outcome.has_value(); }
  /// Forgets an answered request, and returns its outcome.
  Outcome finish(std::int64_t id) {
    return std::move(requests_.extract(id).mapped().outcome).value_or(Outcome());
  }

private:
  struct Request {
    std::string method;
    std::optional<Outcome> outcome;
  };

  Send send_;
  Handler handler_;
  std::int64_t last_id_ = 0;
  std::map<std::int64_t, Request> requests_;
};

} // namespace json_rpc
