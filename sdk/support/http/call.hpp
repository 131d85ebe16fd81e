#pragma once

#include "support/http/socket.hpp"

#include <wfcore/json.hpp>

namespace http {

struct Request {
  std::string method;
  std::string target;
  wf::StringMap headers{}; ///< Host is the socket's, unless it is given here.
  std::string body{};
};

/// One request and its response, after which the borrowed socket is spent. It follows no redirect.
/// Its methods throw Failure.
class Call {
public:
  enum class Head { now, later };

  /// Sends the request, and waits for the response's head unless that is left for `later`.
  Call(Socket& socket, const Request& request, Head head = Head::now);
  ~Call();

  /// Whether the head has come, which the methods below need. Waits at most about `patience`.
  bool has_head(std::chrono::milliseconds patience);

  int status() const;
  /// Every value of that header. Letter case does not matter in its name.
  wf::Strings headers(std::string_view name) const;
  /// The first value, or empty.
  std::string header(std::string_view name) const;
  bool is_event_stream() const;

  /// Waits for the next piece of the body. Empty at its end.
  std::string read();
  /// Whether read() would return at once. Waits at most about `patience` for that.
  bool ready(std::chrono::milliseconds patience);

private:
  struct Parser;

  void receive();
  void parse();

  Socket& socket_;
  std::unique_ptr<Parser> parser_;
  std::string unparsed_;
};

} // namespace http
