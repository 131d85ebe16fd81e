#pragma once

// Plugin code runs only in worker processes. A worker reads one job as JSON from standard input,
// and writes events and then its reply as lines of JSON.

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/json.hpp"

#include <functional>

namespace wfcore {

struct WorkerOptions {
  /// A worker that sends no event for this long has hung, and is killed.
  Milliseconds silence_limit = 60s;
  /// How long an interrupted worker may take to clean up. Nothing if it must finish regardless.
  std::optional<Milliseconds> interrupt_grace = 1s;
  std::function<void(const json::value&)> on_event{};
};

struct WorkerOutcome {
  std::optional<json::value> reply;
  /// Without a reply: what the job threw, or which plugin call crashed or hung.
  std::optional<Error> error;
  std::string log; ///< What the worker and its plugins printed.

  /// The reply, or throws the error.
  const json::value& value() const;
};

/// `job` has a "job" key that names its kind.
WorkerOutcome run_worker(const json::object& job, const WorkerOptions& options = {});

} // namespace wfcore
