#pragma once

#include "json_rpc/client.hpp"
#include "protocol/harness.hpp"
#include "protocol/web.hpp"

namespace acp {

using protocol::Clock;
using wf::Array;
using wf::Error;
using wf::Json;
using wf::Object;

/// JSON-RPC in both directions, over lines or a WebSocket.
class Connection {
public:
  /// Takes a request or notification from the agent. Returns a request's result, or nothing if the
  /// method is unknown.
  using Handler = std::function<std::optional<Json>(const std::string& method, const Json& params)>;

  /// `upgrade` opens a WebSocket. Without it, each message is one line.
  Connection(std::unique_ptr<protocol::Socket> socket,
             const std::optional<protocol::HttpRequest>& upgrade, protocol::WireLog& log,
             Handler handler);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  void set_deadline(Clock::time_point deadline) { socket_->deadline = deadline; }

  void notify(const std::string& method, const Json& params) const { rpc_.notify(method, params); }
  /// Returns the request's id.
  std::int64_t begin(const std::string& method, const Json& params);
  /// Handles the agent's messages until the reply comes.
  json_rpc::Outcome await(std::int64_t id);
  /// Handles one message. An error names the open request `awaited`.
  void handle_next(std::int64_t awaited);
  bool answered(std::int64_t id) const { return rpc_.answered(id); }
  /// Whether new bytes come within `timeout`.
  bool readable(std::chrono::milliseconds timeout) const { return socket_->readable(timeout); }

  /// The start of the first message that was not JSON-RPC. Those messages are ignored.
  const std::optional<std::string>& invalid_message() const { return invalid_message_; }

private:
  void send(const Json& message);
  void handle(const std::string& text);

  std::unique_ptr<protocol::Socket> socket_;
  std::unique_ptr<protocol::Channel> channel_;
  protocol::WireLog& log_;
  json_rpc::Client rpc_;
  std::optional<std::string> invalid_message_;
};

} // namespace acp
