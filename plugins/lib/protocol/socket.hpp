#pragma once

#include "common/url.hpp"

#include <chrono>
#include <memory>
#include <span>

struct ssl_st;

namespace protocol {

using common::Url;
using Clock = std::chrono::steady_clock;

/// A stream, plain or TLS. Its methods throw Error::refused if it breaks or the deadline passes.
class Socket {
public:
  /// Owns `descriptor`.
  explicit Socket(int descriptor);
  /// Connects from the host, and verifies a secure URL's certificate against `ca_file`, or without
  /// one against the system's. Throws Error::broken if it cannot.
  Socket(const Url& url, const std::string& ca_file, Clock::time_point until);
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;
  ~Socket();

  /// Waits for at least a byte, and returns 0 at the stream's end.
  std::size_t read(std::span<char> buffer);
  void write(std::string_view bytes);
  /// Whether a byte, or the end, comes within `patience`.
  bool readable(std::chrono::milliseconds patience) const;

  Clock::time_point deadline = Clock::time_point::max();

private:
  void dial(const Url& url);
  void start_tls(const Url& url, const std::string& ca_file);
  void await(short event) const;
  bool await_tls(int result) const;

  int descriptor_ = -1;
  std::unique_ptr<ssl_st, void (*)(ssl_st*)> tls_{nullptr, nullptr};
};

} // namespace protocol
