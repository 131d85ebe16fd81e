#pragma once

#include "protocol/harness.hpp"
#include "protocol/web.hpp"

namespace acp {

using protocol::Clock;
using wf::Array;
using wf::Error;
using wf::Json;
using wf::Object;

inline constexpr int method_not_found = -32601;

/// JSON-RPC in both directions, over lines or a WebSocket.
class Connection {
public:
  /// Takes a request or notification from the agent. Returns a request's result, or nothing if the
  /// method is unknown.
  using Handler = std::function<std::optional<Json>(const std::string& method, const Json& params)>;

  /// Without `upgrade`, a message is a line.
  Connection(std::unique_ptr<protocol::Socket> socket,
             const std::optional<protocol::HttpRequest>& upgrade, protocol::WireLog& log,
             Handler handler);

  void set_deadline(Clock::time_point deadline) { socket_->deadline = deadline; }

  void notify(const std::string& method, const Json& params);
  /// Returns the request's id.
  std::int64_t begin(const std::string& method, const Json& params);
  /// Handles the agent's messages until the reply comes, and returns all of that message.
  Json await(std::int64_t id);
  /// Waits for one message, on the way to the reply to `awaited`.
  void handle_next(std::int64_t awaited);
  bool answered(std::int64_t id) const { return replies_.contains(id); }
  /// Whether new bytes come within `patience`.
  bool stirs(std::chrono::milliseconds patience) const { return socket_->readable(patience); }

  /// The start of the first message that was not JSON-RPC. Such are passed over.
  const std::optional<std::string>& noise() const { return noise_; }

private:
  void send(Json message);
  void handle(const std::string& text);

  std::unique_ptr<protocol::Socket> socket_;
  std::unique_ptr<protocol::Channel> channel_;
  protocol::WireLog& log_;
  Handler handler_;
  std::int64_t last_id_ = 0;
  std::map<std::int64_t, std::string> methods_; ///< Of the requests that are open.
  std::map<std::int64_t, Json> replies_;
  std::optional<std::string> noise_;
};

} // namespace acp
