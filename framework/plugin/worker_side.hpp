#pragma once

// The worker process's end of the exchange that worker.hpp describes.

#include "support/json.hpp"

#include <functional>

namespace wfcore {

/// Reads the job, runs it, sends its reply or its error, and ends the process.
[[noreturn]] void serve_job(const std::function<json::value(const json::value& job)>& handler);

/// Sends an event to the parent, which also shows that the worker is alive. Any thread may call it.
/// Outside a worker it does nothing.
void send_event(const json::object& event);

/// Tells the parent what is under way, so that a crash or a hang is named for it.
class Activity {
public:
  explicit Activity(std::string what) : what_(std::move(what)) { send_event({{"enter", what_}}); }
  Activity(const Activity&) = delete;
  Activity& operator=(const Activity&) = delete;
  ~Activity() { send_event({{"leave", what_}}); }

private:
  std::string what_;
};

} // namespace wfcore
