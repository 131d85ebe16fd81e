#pragma once

#include "base/fd.hpp"
#include "base/json.hpp"

#include <httplib.h>

#include <list>
#include <mutex>
#include <thread>

namespace wfcore {

/// An episode's HTTP server. It listens nowhere: it is handed each connection that comes out of
/// the sandbox, and serves it on a thread of its own. Every request needs the episode's token.
class HttpServer : private httplib::Server {
public:
  static constexpr std::size_t max_connections = 64;
  /// Head and body together.
  static constexpr std::size_t max_request_bytes = std::size_t{8} << 20;
  static constexpr std::size_t max_request_values = 250000;
  /// The bodies of all requests under way, with a fixed charge for each JSON value in them.
  static constexpr std::size_t max_bytes_under_way = std::size_t{48} << 20;

  explicit HttpServer(std::string token);
  ~HttpServer() override;

  using httplib::Server::Delete;
  using httplib::Server::Get;
  /// The handler gets only bodies that are safe to parse.
  // NOLINTNEXTLINE(readability-identifier-naming,bugprone-derived-method-shadowing-base-method)
  void Post(const std::string& pattern, Handler handler);

  /// Returns at once. Past max_connections the client gets 503.
  void serve(Fd connection);

  /// Ends every connection and waits for its handler. Call it before the handlers' state goes.
  void close();

  /// "POST /mcp: 401" for the first few requests that no handler saw.
  Strings refusals() const;
  /// How many of all those were for a tool route.
  std::size_t refused_calls() const;

private:
  struct Connection {
    Fd socket;
    std::thread thread;
    std::atomic<bool> done = false;
  };

  void converse(Connection& connection);
  HandlerResponse admit(const httplib::Request& request, httplib::Response& response) const;
  void note_refusal(const httplib::Request& request, int status);

  std::string token_;
  std::atomic<std::size_t> bytes_under_way_ = 0;
  mutable std::mutex mutex_;
  std::list<Connection> connections_;
  Strings refusals_;
  std::size_t refused_calls_ = 0;
  bool closed_ = false;
};

void send_json(httplib::Response& response, int status, const json::value& body);

} // namespace wfcore
