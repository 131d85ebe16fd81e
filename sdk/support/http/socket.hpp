#pragma once

#include "support/url.hpp"

#include <wfcore/error.hpp>

#include <chrono>
#include <functional>
#include <memory>
#include <span>

namespace http {

using Clock = std::chrono::steady_clock;
using wfcore::Url;

/// Why a request failed. Its message says "it" for the server. The status is WF_BROKEN if the
/// server cannot be reached or wfcore is interrupted, and else WF_REFUSED.
struct Failure : wf::Error {
  enum class Kind { unreachable, interrupted, late, closed, malformed };

  Failure(Kind which, const std::string& message, std::string remedy = {})
      : wf::Error(which <= Kind::interrupted ? WF_BROKEN : WF_REFUSED, message, std::move(remedy)),
        kind(which) {}

  Kind kind;
};

/// `go_on` is for requests that clean up after an interrupt.
enum class OnInterrupt { stop, go_on };

/// A blocking stream, plain or TLS, with a deadline. Its methods throw Failure.
class Socket {
public:
  /// Owns `descriptor`, a connected socket.
  explicit Socket(int descriptor);
  /// Connects from the host, and verifies a secure URL's certificate against `ca_file`, or without
  /// one against the system's. Every failure to do so is Kind::unreachable.
  Socket(const Url& url, const std::string& ca_file, Clock::time_point until,
         OnInterrupt on_interrupt = OnInterrupt::stop);
  /// For the framework, whose own `cancelled` says when to stop waiting.
  Socket(const Url& url, const std::string& ca_file, Clock::time_point until,
         std::function<bool()> cancelled);
  ~Socket();

  /// The constructor does this for a secure URL. Call it yourself once a proxy has made a tunnel.
  void start_tls(const Url& url, const std::string& ca_file);

  /// Waits for at least a byte, and returns 0 at the stream's end.
  std::size_t read(std::span<char> buffer);
  void write(std::string_view bytes);
  /// Whether read() would return or throw within `patience`.
  bool readable(std::chrono::milliseconds patience);

  /// Carries bytes both ways between this stream and the socket `descriptor`, which it closes,
  /// until either ends. It has no deadline, and leaves this socket spent.
  void relay(int descriptor);

  /// For the Host header. Empty if it was made from a descriptor.
  const std::string& authority() const { return authority_; }

  Clock::time_point deadline = Clock::time_point::max();

private:
  struct Stream;

  void dial(const Url& url);
  void await(const bool& busy);

  std::unique_ptr<Stream> stream_;
  std::string authority_;
  std::function<bool()> cancelled_;
};

} // namespace http
