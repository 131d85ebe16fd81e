#pragma once

#include "base/json.hpp"
#include "support/fd.hpp"

#include <httplib.h>

#include <atomic>
#include <list>
#include <mutex>
#include <regex>
#include <thread>

namespace wfcore {

class HttpConnection;

/// By default, for one episode.
struct ServerOptions {
  std::size_t max_connections = 64;
  /// The bodies of all requests under way, with a fixed charge for each JSON value in them.
  std::size_t max_bytes_under_way = std::size_t{48} << 20;
  /// Whether anything may stand before a route's path. It always may after the token.
  bool takes_prefixes = false;
};

/// An episode's HTTP server. It listens nowhere: it is handed each connection that comes out of
/// the sandbox, and serves it on a thread of its own. Every request needs the episode's token: in a
/// header, or as a segment of its path.
class HttpServer {
public:
  using Handler = std::function<void(const httplib::Request&, httplib::Response&)>;

  static constexpr std::size_t max_request_bytes = std::size_t{8} << 20;
  static constexpr std::size_t max_request_values = 250000;

  explicit HttpServer(std::string token, ServerOptions options = {});
  ~HttpServer();

  /// Add all routes before the first connection. `pattern` is a regular expression for the whole
  /// path. A handler gets only bodies that are safe to parse, and streams with send_stream().
  // NOLINTBEGIN(readability-identifier-naming): HTTP's verbs, and `delete` is a keyword.
  void Get(const std::string& pattern, Handler handler);
  void Post(const std::string& pattern, Handler handler);
  void Delete(const std::string& pattern, Handler handler);
  // NOLINTEND(readability-identifier-naming)

  /// Returns at once. Past max_connections the client gets 503.
  void serve(Fd connection);

  /// Answers a request that another server has admitted and read.
  void take_over(httplib::Request request, httplib::Response& response) const;

  /// Ends every connection and waits for its handler. Call it before the handlers' state goes.
  void close();

  /// "POST /mcp: 401" for the first few requests that no handler saw.
  Strings refusals() const;
  /// How many of all those were for a tool route.
  std::size_t refused_calls() const;

private:
  struct Route {
    std::string method;
    std::regex pattern;
    Handler handler;
  };
  struct Client {
    Fd socket;
    std::thread thread;
    std::atomic<bool> done = false;
  };

  void serve_client(Client& client);
  bool serve_request(HttpConnection& connection);
  void admit(const httplib::Request& request, bool has_token_in_path) const;
  const Handler& handler_for(httplib::Request& request, bool takes_prefix) const;
  void note_refusal(const httplib::Request& request, int status);

  std::string token_;
  ServerOptions options_;
  std::vector<Route> routes_;
  std::atomic<std::size_t> bytes_under_way_ = 0;
  mutable std::mutex mutex_;
  std::list<Client> clients_;
  Strings refusals_;
  std::size_t refused_calls_ = 0;
  bool closed_ = false;
};

void send_json(httplib::Response& response, int status, const json::value& body);

/// Once the handler has returned, `provider` is called on its thread until it calls sink.done(). If
/// it returns false, the connection is cut. Response's own set_*_provider() have no effect here.
void send_stream(httplib::Response& response, const std::string& content_type,
                 httplib::ContentProviderWithoutLength provider);

} // namespace wfcore
