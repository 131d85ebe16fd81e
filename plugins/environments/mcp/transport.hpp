#pragma once

#include "settings.hpp"

#include <memory>

namespace mcp {

using Clock = std::chrono::steady_clock;

inline constexpr std::size_t max_message_bytes = std::size_t{16} << 20;

/// The server, or the way to it, is broken. The text continues "the MCP server ...".
struct Failure : std::runtime_error {
  /// `said` is the server's own text, kept apart so that secrets are masked before it is cut.
  explicit Failure(const std::string& what, std::string said = {})
      : std::runtime_error(what), evidence(std::move(said)) {}
  std::string evidence;
};

/// Carries JSON-RPC messages to one server. Its methods throw Failure.
class Transport {
public:
  /// Gets each message from the server, and says whether it was the awaited one. It may send().
  using Listener = std::function<bool(const Json&)>;

  Transport() = default;
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  virtual ~Transport() = default;

  /// With a listener, waits until that is content.
  virtual void send(const Json& message, const Listener& listener) = 0;

  std::string revision; ///< Once it is agreed.
};

std::unique_ptr<Transport> stdio_transport(const Settings& settings, const std::string& scratch);
std::unique_ptr<Transport> http_transport(const Settings& settings);

inline Json parse_message(const std::string& text) {
  Json message = common::json_or_null(text);
  if (text_of(message["jsonrpc"]) != "2.0") {
    throw Failure("sent something that is not JSON-RPC", text);
  }
  return message;
}

inline std::string silence(const Settings& settings) {
  return "did not answer within " + std::to_string(settings.timeout.count()) + " s";
}

} // namespace mcp
