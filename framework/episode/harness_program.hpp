#pragma once

#include "domain/episode_job.hpp"
#include "endpoints/model/endpoint.hpp"
#include "episode/agent_link.hpp"
#include "episode/harness_routes.hpp"

namespace wfcore {

class ModelRoutes;

/// Writes the files of a sandbox's launches. One that is already there as asked is left alone,
/// since a program that runs beside the new one may be reading it.
class LaunchFiles {
public:
  void write(Guest& guest, std::vector<GuestFile> files);

private:
  std::mutex mutex_;
  StringMap written_;
};

/// One start of a harness's program. It takes one turn, or several if it is driven.
class HarnessProgram {
public:
  HarnessProgram(const EpisodeJob& job, HarnessRoutes& routes)
      : job_(job), routes_(routes), plugin_(job.harness.config) {}

  bool started() const { return process_.has_value(); }
  bool can_be_driven() const { return plugin_.library().harness.drive != nullptr; }
  /// Asks the plugin how to start `turn` (see `launch` in abi.h), and does so.
  void start(Sandbox& sandbox, const Exposure& exposure, LaunchFiles& files, ModelRoutes& models,
             json::object turn);

  /// Fills seen.end: waits for the turn's end, or stops the program at the deadline or a grace
  /// after the model's last reply. Returns what the conversation's next turn gets as `previous`.
  std::string await_turn(json::object turn, const ModelEndpoint& model, bool keep,
                         Observations& seen);
  /// Whether it can take another turn.
  bool stays() const { return link_ && !process_->ended(); }

private:
  using Wait = std::function<bool(Clock::time_point deadline, int wake)>;

  HarnessEnd::Cause await(const Wait& wait, const ModelEndpoint& model,
                          Clock::time_point deadline) const;
  std::string drive(json::object turn, const ModelEndpoint& model, bool keep, HarnessEnd& end);
  json::value serve(const json::object& request);
  json::value submit(const json::value& submission);
  bool await_verifier(const Wait& wait) const;
  std::optional<std::string> failure_of(const Finished& finished);
  void take_record(Observations& seen);

  const EpisodeJob& job_;
  HarnessRoutes& routes_;
  std::optional<GuestProcess> process_;
  std::optional<AgentLink> link_; ///< The plugin may hold its handle until it is released.
  Instance plugin_;
  json::value launch_;
  Clock::time_point turn_began_;
  json::object given_; ///< The members of the turn that start() added, which `drive` gets too.
  Guest* guest_ = nullptr;
  std::string record_file_;
  json::value record_; ///< The plugin's, of the last turn.

  // For a plugin that serves its program.
  std::mutex mutex_;
  std::vector<Submission> submissions_;
  std::optional<Error> serve_failure_;
  std::atomic<bool> serving_ = false; ///< Whether a turn is being driven.
  /// When the verifier answered: `never` while it runs, and zero until it is asked.
  std::atomic<Clock::time_point> verified_at_{};
  std::optional<HarnessRoutes::Lease> lease_; ///< Last, so that no request outlives the others.
};

/// Tries a protocol item on a harness with the feature "deployed". Throws as an item does.
void check_deployed(const PluginConfig& harness, const std::string& item, const std::string& prompt,
                    Milliseconds timeout);

} // namespace wfcore
