#pragma once

#include "json_rpc/message.hpp"
#include "settings.hpp"

#include <memory>

namespace mcp {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;
using namespace std::chrono_literals;

inline constexpr const char* handshake_revision = "2025-11-25";
/// It has no `initialize`, no sessions and no GET stream.
inline constexpr const char* stateless_revision = "2026-07-28";

/// The server, or the connection to it, is broken. The text continues "the MCP server ...".
struct Failure : std::runtime_error {
  /// `said` is the server's own text, kept apart so that secrets are masked before it is cut.
  explicit Failure(const std::string& what, std::string said = {})
      : std::runtime_error(what), evidence(std::move(said)) {}
  std::string evidence;
};

/// The server did not take a request, because it has ended the session.
struct SessionExpired : Failure {
  explicit SessionExpired(std::string said)
      : Failure("answered HTTP 404 even in a new session", std::move(said)) {}
};

/// Carries JSON-RPC messages to and from one server. Its methods throw Failure.
class Transport {
public:
  Transport() = default;
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  virtual ~Transport() = default;

  /// `headers` are for HTTP only.
  virtual void send(const Json& message, const StringMap& headers) = 0;
  /// The server's next message, if one comes within a few milliseconds.
  virtual std::optional<json_rpc::Message> receive() = 0;
  /// Starts to receive the messages that belong to no request.
  virtual void listen() {}
  /// Adds what is known of the server's state, such as the end of its stderr.
  virtual Failure explained(const std::string& what) const { return Failure(what); }

  std::string revision;       ///< Once it is agreed.
  Clock::time_point deadline; ///< For the request under way.
};

/// `argv` and `variables` are complete. The server starts in `scratch`.
std::unique_ptr<Transport> stdio_transport(const Settings& settings, const Strings& argv,
                                           const StringMap& variables, const std::string& scratch);
std::unique_ptr<Transport> http_transport(const Settings& settings);

inline json_rpc::Message parse_message(const std::string& text) {
  std::optional<json_rpc::Message> message = json_rpc::Message::parse(text);
  if (!message) {
    throw Failure("sent something that is not JSON-RPC", text);
  }
  return std::move(*message);
}

inline void check_message_size(std::size_t bytes) {
  if (bytes > std::size_t{16} << 20) {
    throw Failure("sent a message of more than 16 MiB");
  }
}

inline std::string timed_out(const Settings& settings) {
  return "did not answer within " + std::to_string(settings.timeout.count()) + " s";
}

} // namespace mcp
