#pragma once

#include "connection.hpp"
#include "json_rpc/message.hpp"

#include <memory>

namespace mcp {

class RemoteAccess;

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

/// The server answered with a status that is no success.
struct HttpStatus : Failure {
  HttpStatus(int code, std::string said)
      : Failure("answered HTTP " + std::to_string(code), std::move(said)), status(code) {}
  int status;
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

  /// Throws once the deadline has passed, or wfcore is interrupted.
  void require_time_left() const {
    if (wf::cancelled() || Clock::now() >= deadline) {
      throw explained(wf::cancelled()
                          ? "was interrupted"
                          : "did not answer within " + std::to_string(timeout.count()) + " s");
    }
  }

  std::string revision;           ///< Once it is agreed.
  Clock::time_point deadline;     ///< For the request under way.
  std::chrono::seconds timeout{}; ///< What that deadline allowed.

protected:
  /// Throws instead if the cause is the deadline or an interrupt.
  Failure described(const http::Failure& failure, const wfcore::Url& url, bool reached) const {
    require_time_left();
    return Failure("at " + url.origin() + (reached ? " broke off (" : " cannot be reached (") +
                   failure.what() + ")");
  }
};

/// Each borrows its argument.
std::unique_ptr<Transport> stdio_transport(Program& program);
std::unique_ptr<Transport> http_transport(RemoteAccess& access);
std::unique_ptr<Transport> sse_transport(RemoteAccess& access);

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

} // namespace mcp
