#pragma once

// HTTP and WebSocket as a client. Failures are Error::refused, worded with "it" for the agent.

#include "support/http/call.hpp"

#include <wfcore/json.hpp>

#include <functional>

namespace protocol {

using http::Clock;
using http::Socket;
using http::Url;
using HttpRequest = http::Request;

inline constexpr std::size_t max_message_bytes = std::size_t{8} << 20;

inline wf::Error oversized() {
  return wf::Error::refused("it sent a message of more than 8 MiB");
}

struct HttpResponse {
  int status = 0;
  bool is_event_stream = false;
  std::string body; ///< Empty if it went to a listener.
};

/// Takes the data of a server-sent event, and says whether it wants more.
using EventListener = std::function<bool(const std::string& data)>;

/// One request, after which the socket is spent. Follows no redirect.
HttpResponse exchange(Socket& socket, const HttpRequest& request, const EventListener& listener);

/// Whole messages in both directions. It borrows its socket.
class Channel {
public:
  Channel() = default;
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  virtual ~Channel() = default;

  virtual void send(const std::string& message) = 0;
  /// Throws at the stream's end.
  virtual std::string receive() = 0;
};

/// A line for each message.
std::unique_ptr<Channel> open_lines(Socket& socket);
/// A text frame for each message.
std::unique_ptr<Channel> open_websocket(Socket& socket, const HttpRequest& upgrade);

} // namespace protocol
