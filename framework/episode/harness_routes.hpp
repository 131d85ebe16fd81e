#pragma once

#include "endpoints/http/server.hpp"
#include "episode/exposure.hpp"

#include <deque>

namespace wfcore {

/// The route on which a harness's plugin answers its own program, and what the plugin may ask of
/// the episode meanwhile. See `serve` in abi.h.
class HarnessRoutes {
public:
  /// Takes {method, path, headers, body}, and gives {status, headers?, body}.
  using Answer = std::function<json::value(const json::object& request)>;

  /// One program's path. It answers one request at a time, and none once it is destroyed.
  class Lease {
  public:
    Lease(HarnessRoutes& routes, Answer answer);
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease();

    std::string path() const;

  private:
    HarnessRoutes& routes_;
    std::size_t number_;
  };

  HarnessRoutes(HttpServer& server, Exposure& exposure);

  /// Gives the reward to a harness that asks for it. Without an environment that is 0.
  std::function<double()> verifier = [] { return 0.0; };

  /// The tools that a program may call through its plugin: those that it gets by MCP.
  json::array tools() const { return to_json(exposure_.mcp_tools().tools); }
  /// {tool, arguments} -> {text, status}
  json::value call(const json::value& request);

private:
  struct Slot {
    std::mutex mutex;
    Answer answer;
  };

  Slot* find_slot(std::size_t number);
  void serve(const httplib::Request& request, httplib::Response& response);

  Exposure& exposure_;
  std::mutex mutex_;
  std::deque<Slot> slots_;
};

} // namespace wfcore
