#include "endpoints/http/server.hpp"

#include "base/digest.hpp"
#include "base/json_shape.hpp"
#include "base/text.hpp"
#include "endpoints/http/connection.hpp"

#include <fmt/format.h>

namespace wfcore {
namespace {

constexpr std::size_t max_refusals_kept = 20;
constexpr std::size_t bytes_per_value = 64;

/// From send_stream() to the server, on a connection's thread. A Response has no public place for
/// it.
thread_local httplib::ContentProviderWithoutLength pending_stream;

/// One request's part of max_bytes_under_way.
class MemoryShare {
public:
  MemoryShare(std::atomic<std::size_t>& total, std::size_t most) : total_(total), most_(most) {}
  MemoryShare(const MemoryShare&) = delete;
  MemoryShare& operator=(const MemoryShare&) = delete;
  ~MemoryShare() { total_ -= taken_; }

  void take(std::size_t bytes) {
    taken_ += bytes;
    const std::size_t total = total_ += bytes;
    if (total > most_) {
      throw HttpRefusal(
          503, fmt::format("the requests under way may take at most {} bytes together", most_));
    }
  }
  std::size_t taken() const { return taken_; }

private:
  std::atomic<std::size_t>& total_;
  std::size_t most_;
  std::size_t taken_ = 0;
};

bool presents_token(const httplib::Request& request, const std::string& token) {
  const std::string authorization = request.get_header_value("Authorization");
  constexpr std::string_view scheme = "bearer ";
  const bool bearer = lower_case(authorization).starts_with(scheme) &&
                      same_secret(trim(authorization.substr(scheme.size())), token);
  return bearer || same_secret(request.get_header_value("x-api-key"), token) ||
         same_secret(request.get_header_value("x-goog-api-key"), token);
}

/// Whether a segment of the path is the token. That segment is removed.
bool take_token(std::string& path, const std::string& token) {
  for (std::size_t start = 0, end = 0; start < path.size(); start = end) {
    end = std::min(path.find('/', start + 1), path.size());
    if (same_secret(std::string_view(path).substr(start + 1, end - start - 1), token)) {
      path.erase(start, end - start);
      return true;
    }
  }
  return false;
}

HttpRefusal body_too_large() {
  return {413, fmt::format("a request may have at most {} bytes", HttpServer::max_request_bytes)};
}

void read_bounded_body(HttpConnection& connection, httplib::Request& request, MemoryShare& share) {
  connection.read_body(request, [&share](std::size_t bytes) {
    share.take(bytes);
    // The margin is for the framing of chunks.
    if (share.taken() > HttpServer::max_request_bytes + HttpConnection::max_head_bytes) {
      throw body_too_large();
    }
  });
  const std::size_t values = shape_of(request.body).values;
  if (values > HttpServer::max_request_values) {
    throw HttpRefusal(
        413, fmt::format("a request may have at most {} values", HttpServer::max_request_values));
  }
  share.take(values * bytes_per_value);
}

void send_server_error(httplib::Response& response, int status, std::string_view message) {
  pending_stream = nullptr;
  response.headers.clear();
  send_json(response, status, {{"error", {{"message", message}}}});
}

void turn_away(const Fd& connection) {
  constexpr std::string_view busy =
      "HTTP/1.1 503 Service Unavailable\r\nContent-Length: 0\r\nConnection: close\r\n\r\n";
  ::send(connection.get(), busy.data(), busy.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
}

} // namespace

HttpServer::HttpServer(std::string token, ServerOptions options)
    : token_(std::move(token)), options_(options) {}

HttpServer::~HttpServer() {
  close();
}

void HttpServer::Get(const std::string& pattern, Handler handler) {
  routes_.push_back({"GET", std::regex(pattern), std::move(handler)});
}

void HttpServer::Post(const std::string& pattern, Handler handler) {
  routes_.push_back({"POST", std::regex(pattern), std::move(handler)});
}

void HttpServer::Delete(const std::string& pattern, Handler handler) {
  routes_.push_back({"DELETE", std::regex(pattern), std::move(handler)});
}

void HttpServer::serve(Fd connection) {
  const std::lock_guard lock(mutex_);
  clients_.remove_if([](Client& old) {
    if (old.done) {
      old.thread.join();
      return true;
    }
    return false;
  });
  if (closed_ || clients_.size() >= options_.max_connections) {
    return turn_away(connection);
  }
  Client& added = clients_.emplace_back();
  added.socket = std::move(connection);
  try {
    added.thread = std::thread([this, &added] { serve_client(added); });
  } catch (const std::system_error&) { // as under a limit on memory or processes
    turn_away(added.socket);
    clients_.pop_back();
  }
}

void HttpServer::serve_client(Client& client) {
  try {
    for (HttpConnection connection(client.socket.get()); serve_request(connection);) {
    }
  } catch (const std::exception&) { // NOLINT(bugprone-empty-catch)
    // A stream failed after its head had gone, so only the cut can tell the client.
  }
  ::shutdown(client.socket.get(), SHUT_RDWR);
  client.done = true;
}

/// Returns whether another request may follow.
bool HttpServer::serve_request(HttpConnection& connection) {
  MemoryShare share(bytes_under_way_, options_.max_bytes_under_way);
  httplib::Request request;
  httplib::Response response;
  bool last = true;
  try {
    if (!connection.read_head(request)) {
      return false;
    }
    const bool has_token_in_path = take_token(request.path, token_);
    admit(request, has_token_in_path);
    read_bounded_body(connection, request, share);
    const Handler& handler = handler_for(request, has_token_in_path || options_.takes_prefixes);
    last = false;
    handler(request, response);
  } catch (const HttpRefusal& refusal) {
    note_refusal(request, refusal.status);
    send_server_error(response, refusal.status, refusal.what());
  } catch (...) {
    send_server_error(response, 500, "internal error");
  }
  return connection.respond(response, std::exchange(pending_stream, nullptr), last);
}

void HttpServer::admit(const httplib::Request& request, bool has_token_in_path) const {
  if (!has_token_in_path && !presents_token(request, token_)) {
    throw HttpRefusal(401, "this episode's token is missing or wrong");
  }
  if (request.has_header("Content-Encoding")) {
    throw HttpRefusal(415, "compressed requests are not accepted");
  }
  if (std::strtoull(request.get_header_value("Content-Length").c_str(), nullptr, 10) >
      max_request_bytes) {
    throw body_too_large();
  }
}

/// Also sets request.matches, and takes a prefix off request.path.
const HttpServer::Handler& HttpServer::handler_for(httplib::Request& request,
                                                   bool takes_prefix) const {
  constexpr std::size_t most_prefix_segments = 16;
  const std::string method = request.method == "HEAD" ? "GET" : request.method;
  const std::string whole = request.path;
  for (std::size_t start = 0, dropped = 0;
       start != std::string::npos && dropped <= (takes_prefix ? most_prefix_segments : 0);
       start = whole.find('/', start + 1), ++dropped) {
    request.path = whole.substr(start);
    for (const Route& route : routes_) {
      if (route.method == method &&
          std::regex_match(request.path, request.matches, route.pattern)) {
        return route.handler;
      }
    }
  }
  request.path = whole;
  throw HttpRefusal(404, "no such route");
}

void HttpServer::take_over(httplib::Request request, httplib::Response& response) const {
  handler_for(request, false)(request, response);
}

void HttpServer::close() {
  std::list<Client> open;
  {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    open.swap(clients_);
  }
  for (Client& client : open) {
    ::shutdown(client.socket.get(), SHUT_RDWR);
  }
  for (Client& client : open) {
    client.thread.join();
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

void send_stream(httplib::Response& response, const std::string& content_type,
                 httplib::ContentProviderWithoutLength provider) {
  response.set_header("Content-Type", content_type);
  pending_stream = std::move(provider);
}

} // namespace wfcore
