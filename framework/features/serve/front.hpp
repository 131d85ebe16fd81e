#pragma once

// The one address at which a stack finds the model and the tools of every task.

#include "endpoints/http/acceptor.hpp"
#include "endpoints/model/routes.hpp"
#include "features/serve/switchboard.hpp"

namespace wfcore {

class Front {
public:
  /// `address` is HOST or HOST:PORT, or empty for loopback. `offered` has the tools of all tasks.
  /// Throws Error::bad_input if it cannot listen there.
  Front(const std::string& address, const EpisodeJob& offered, const TaskFinder& tasks,
        Switchboard::Opener open);
  ~Front();

  /// What the stack is told, by the placeholders' names.
  StringMap addresses() const;
  Clock::time_point last_request() const { return last_request_; }

  /// Stops serving, and concludes every episode of the `tasks` first tasks.
  void close(std::size_t tasks, StackEnd& end);
  const Switchboard& switchboard() const { return switchboard_; }

private:
  void post_to_mcp(const httplib::Request& request, httplib::Response& response);

  std::string token_;
  std::string origin_;
  std::atomic<Clock::time_point> last_request_ = Clock::now();
  std::atomic<bool> tools_were_used_ = false;
  Switchboard switchboard_;
  /// It lists the tools. Each call goes to its episode's own.
  HttpServer listing_server_{""};
  Exposure listing_;
  std::mutex mutex_;
  ServedEpisode* last_called_ = nullptr;
  HttpServer server_;
  ModelRoutes models_{server_};
  std::optional<Acceptor> acceptor_;
};

} // namespace wfcore
