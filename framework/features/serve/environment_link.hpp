#pragma once

// One task of an environment, open in a worker of its own, for a conversation that `serve` has.

#include "domain/episode_job.hpp"
#include "endpoints/tools/ledger.hpp"
#include "judge/observations.hpp"
#include "run/journal.hpp"
#include "worker/worker.hpp"

#include <condition_variable>
#include <deque>
#include <future>

namespace wfcore {

struct LinkJob {
  static constexpr const char* job_name = "served-environment";
  PluginConfig environment;
  Task task;
  Milliseconds timeout{};
  fs::path requests; ///< A FIFO of JSON lines. The worker answers each with an event.
};
BOOST_DESCRIBE_STRUCT(LinkJob, (), (environment, task, timeout, requests))

/// What the worker is told if the environment uses its sandbox. Most never do.
struct LinkSandbox {
  EpisodePlugin provider;
  std::string name;
  fs::path journal_entry;
};
BOOST_DESCRIBE_STRUCT(LinkSandbox, (), (provider, name, journal_entry))

/// The worker's end. It ends with the FIFO.
void serve_link(const LinkJob& job);

class EnvironmentLink {
public:
  /// `provider` is called only if a sandbox is needed.
  EnvironmentLink(LinkJob job, std::function<EpisodePlugin()> provider)
      : job_(std::move(job)), provider_(std::move(provider)) {}
  EnvironmentLink(const EnvironmentLink&) = delete;
  EnvironmentLink& operator=(const EnvironmentLink&) = delete;
  ~EnvironmentLink();

  /// Starts the worker, which seeds the task, and returns at once. The next two do so if need be.
  void start();
  /// Both throw what the environment does.
  ToolResult call(const std::string& tool, const json::value& arguments,
                  const ClientChannel& client);
  Verified verify(json::array calls, const std::string& answer);

  /// Ends the worker and its sandbox. Throws Error if the sandbox is left.
  void close();
  /// For after close(): why the worker ended by itself, as when the task could not be seeded.
  const std::optional<Problem>& failure() const { return failure_; }
  const std::string& log() const { return log_; }

private:
  json::value exchange(const json::object& request, const ClientChannel& client);
  /// Null once the worker has ended.
  json::value next_event();
  void on_event(const json::value& event);
  void send(const json::value& line);
  json::value lend_sandbox();

  LinkJob job_;
  std::function<EpisodePlugin()> provider_;
  std::once_flag started_;
  std::mutex exchanging_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<json::value> events_;
  bool ended_ = false;
  bool closed_ = false;
  Fd requests_;
  std::optional<JournalEntry> sandbox_;
  std::optional<Problem> failure_;
  std::string log_;
  std::future<void> worker_;
};

} // namespace wfcore
