#include "endpoints/http/server.hpp"

#include "base/digest.hpp"
#include "base/json_shape.hpp"
#include "base/text.hpp"

#include <fmt/core.h>

#include <poll.h>

namespace wfcore {
namespace {

constexpr std::size_t max_head_bytes = 65536;
constexpr std::size_t max_refusals_kept = 20;
constexpr std::size_t bytes_per_value = 64;

/// One request's part of max_bytes_under_way.
class Share {
public:
  explicit Share(std::atomic<std::size_t>& total) : total_(total) {}

  bool take(std::size_t bytes) {
    taken_ += bytes;
    denied_ = (total_ += bytes) > HttpServer::max_bytes_under_way;
    return !denied_;
  }
  void give_back() { total_ -= std::exchange(taken_, 0); }
  bool denied() const { return denied_; }

private:
  std::atomic<std::size_t>& total_;
  std::size_t taken_ = 0;
  bool denied_ = false;
};

/// A blocking socket for httplib, which bounds neither headers nor chunked bodies itself.
class BoundedStream : public httplib::Stream {
public:
  explicit BoundedStream(int socket) : socket_(socket) {}

  /// What is then read is charged to `share`, if there is one.
  void allow(std::size_t bytes, Share* share) {
    allowance_ = bytes;
    share_ = share;
  }
  bool exhausted() const { return allowance_ == 0; }

  bool is_readable() const override { return true; }
  bool is_writable() const override { return true; }

  ssize_t read(char* into, std::size_t size) override {
    if (exhausted()) {
      return -1;
    }
    if (unread_.empty()) {
      unread_ = buffer_.read(socket_);
    }
    const std::size_t count = unread_.copy(into, std::min(size, allowance_));
    unread_.remove_prefix(count);
    allowance_ -= count;
    return share_ == nullptr || share_->take(count) ? static_cast<ssize_t>(count) : -1;
  }

  /// The next write waits for the one after it, or for flush(). Each that is sent apart wakes every
  /// process on its way.
  void hold_next_write() { holding_ = true; }
  bool flush() { return held_.empty() || send(std::exchange(held_, "")); }

  ssize_t write(const char* from, std::size_t size) override {
    const std::string_view bytes(from, size);
    if (std::exchange(holding_, false)) {
      held_ = bytes;
      return static_cast<ssize_t>(size);
    }
    const std::size_t joined = held_.empty() ? 0 : std::min(size, max_head_bytes);
    held_ += bytes.substr(0, joined);
    return flush() && send(bytes.substr(joined)) ? static_cast<ssize_t>(size) : -1;
  }

  void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  socket_t socket() const override { return socket_; }

private:
  bool send(std::string_view bytes) const {
    for (ssize_t count = 0; !bytes.empty(); bytes.remove_prefix(static_cast<std::size_t>(count))) {
      count = TEMP_FAILURE_RETRY(::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL));
      if (count < 0) {
        return false;
      }
    }
    return true;
  }

  int socket_;
  std::size_t allowance_ = 0;
  Share* share_ = nullptr;
  ReadBuffer buffer_;
  std::string_view unread_;
  bool holding_ = false;
  std::string held_;
};

/// The connection that this thread serves. httplib's handlers are given no way to reach it.
struct Serving {
  BoundedStream stream;
  Share share;
  bool refused = false;
};
thread_local Serving* serving = nullptr;

bool presents(const httplib::Request& request, const std::string& token) {
  const std::string authorization = request.get_header_value("Authorization");
  constexpr std::string_view scheme = "Bearer ";
  const bool bearer = ::strncasecmp(authorization.c_str(), scheme.data(), scheme.size()) == 0 &&
                      same_secret(trim(authorization.substr(scheme.size())), token);
  return bearer || same_secret(request.get_header_value("x-api-key"), token) ||
         same_secret(request.get_header_value("x-goog-api-key"), token);
}

void send_refusal(httplib::Response& response, int status, std::string_view message) {
  send_json(response, status, {{"error", {{"message", message}}}});
}

/// httplib has no settings for these, and reads the headers only after its pre-routing handler.
void adjust_headers(httplib::Request& request) {
  // Compressing a reply costs more than carrying it.
  request.headers.erase("Accept-Encoding");
  // Each range would be another copy of the reply.
  request.ranges.clear();
  // curl -d labels any body as a form, and httplib refuses forms of more than 8 KiB.
  request.headers.erase("Content-Type");
  if (!request.has_header("Content-Length") && !request.has_header("Transfer-Encoding")) {
    // Such a request has no body, but httplib would wait for one until the connection closes.
    request.set_header("Content-Length", "0");
  }
}

std::string too_large() {
  return fmt::format("a request may have at most {} bytes", HttpServer::max_request_bytes);
}

void turn_away(const Fd& connection) {
  constexpr std::string_view busy =
      "HTTP/1.1 503 Service Unavailable\r\nContent-Length: 0\r\nConnection: close\r\n\r\n";
  ::send(connection.get(), busy.data(), busy.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
}

void send_busy(httplib::Response& response) {
  send_refusal(response, 503,
               fmt::format("the requests under way may take at most {} bytes together",
                           HttpServer::max_bytes_under_way));
}

} // namespace

HttpServer::HttpServer(std::string token) : token_(std::move(token)) {
  // httplib stops a streamed reply when it has no listening socket. This one is never used.
  svr_sock_ = std::numeric_limits<socket_t>::max();
  set_keep_alive_timeout(3600);
  set_keep_alive_max_count(1000000);
  set_pre_routing_handler([this](const httplib::Request& request, httplib::Response& response) {
    return admit(request, response);
  });
  set_exception_handler([](const httplib::Request&, httplib::Response& response,
                           const std::exception_ptr&) { //
    send_refusal(response, 500, "internal error");
  });
  set_error_handler([this](const httplib::Request& request, httplib::Response& response) {
    if (response.body.empty()) {
      // No handler ran, so the body may be unread and the connection cannot be used again.
      serving->refused = true;
      if (serving->share.denied()) {
        send_busy(response);
      } else if (serving->stream.exhausted()) {
        send_refusal(response, 413, too_large());
      } else {
        send_refusal(response, response.status, "no such route, or a malformed request");
      }
    }
    if (serving->refused) {
      note_refusal(request, response.status);
    }
  });
  set_post_routing_handler([](const httplib::Request&, httplib::Response& response) {
    if (serving->refused) {
      response.headers.erase("Keep-Alive");
      response.headers.erase("Connection");
      response.set_header("Connection", "close");
    }
    if (!response.body.empty()) { // A streamed reply's head must not wait for its first event.
      serving->stream.hold_next_write();
    }
  });
}

HttpServer::~HttpServer() {
  close();
}

httplib::Server::HandlerResponse HttpServer::admit(const httplib::Request& request,
                                                   httplib::Response& response) const {
  if (!presents(request, token_)) {
    send_refusal(response, 401, "this episode's token is missing or wrong");
  } else if (request.has_header("Content-Encoding")) {
    send_refusal(response, 415, "compressed requests are not accepted");
  } else if (request.get_header_value<std::uint64_t>("Content-Length") > max_request_bytes) {
    send_refusal(response, 413, too_large());
  } else {
    adjust_headers(const_cast<httplib::Request&>(request));
    serving->stream.allow(max_request_bytes + max_head_bytes, &serving->share);
    return HandlerResponse::Unhandled;
  }
  serving->refused = true;
  return HandlerResponse::Handled;
}

void HttpServer::Post(const std::string& pattern, Handler handler) {
  Server::Post(pattern, [handler = std::move(handler)](const httplib::Request& request,
                                                       httplib::Response& response) {
    const std::size_t values = shape_of(request.body).values;
    if (values > max_request_values) {
      send_refusal(response, 413,
                   fmt::format("a request may have at most {} values", max_request_values));
    } else if (!serving->share.take(values * bytes_per_value)) {
      send_busy(response);
    } else {
      return handler(request, response);
    }
    serving->refused = true;
  });
}

void HttpServer::serve(Fd connection) {
  const std::lock_guard lock(mutex_);
  connections_.remove_if([](Connection& old) {
    if (old.done) {
      old.thread.join();
      return true;
    }
    return false;
  });
  if (closed_ || connections_.size() >= max_connections) {
    return turn_away(connection);
  }
  Connection& added = connections_.emplace_back();
  added.socket = std::move(connection);
  try {
    added.thread = std::thread([this, &added] { converse(added); });
  } catch (const std::system_error&) { // as under a limit on memory or processes
    turn_away(added.socket);
    connections_.pop_back();
  }
}

void HttpServer::converse(Connection& connection) {
  Serving state{BoundedStream(connection.socket.get()), Share(bytes_under_way_)};
  serving = &state;
  for (bool more = true; more;) {
    bool last = false;
    state.stream.allow(max_head_bytes, nullptr);
    const bool served = process_request(state.stream, false, last, nullptr);
    more = state.stream.flush() && served && !last && !state.refused;
    state.share.give_back();
  }
  serving = nullptr;
  ::shutdown(connection.socket.get(), SHUT_RDWR);
  connection.done = true;
}

void HttpServer::close() {
  std::list<Connection> open;
  {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    open.swap(connections_);
  }
  for (Connection& connection : open) {
    ::shutdown(connection.socket.get(), SHUT_RDWR);
  }
  for (Connection& connection : open) {
    connection.thread.join();
  }
}

void HttpServer::note_refusal(const httplib::Request& request, int status) {
  const std::lock_guard lock(mutex_);
  const std::string& path = request.path;
  refused_calls_ +=
      path.starts_with("/mcp") || path == "/cli" || path.starts_with("/apps/") ? 1 : 0;
  if (refusals_.size() < max_refusals_kept) {
    refusals_.push_back(
        fmt::format("{}: {}", excerpt(request.method + " " + request.path, 100), status));
  }
}

Strings HttpServer::refusals() const {
  const std::lock_guard lock(mutex_);
  return refusals_;
}

std::size_t HttpServer::refused_calls() const {
  const std::lock_guard lock(mutex_);
  return refused_calls_;
}

void send_json(httplib::Response& response, int status, const json::value& body) {
  response.status = status;
  response.set_content(dump(body), "application/json");
}

} // namespace wfcore
