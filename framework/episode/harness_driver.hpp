#pragma once

#include "episode/exposure.hpp"
#include "episode/job.hpp"
#include "episode/observations.hpp"
#include "model/endpoint.hpp"
#include "plugin/instance.hpp"
#include "sandbox/sandbox.hpp"

namespace wfcore {

/// Runs what a harness plugin describes.
class HarnessDriver {
public:
  explicit HarnessDriver(const EpisodeJob& job) : job_(job), plugin_(job.harness.config) {}

  /// The job's steps, under this exposure and in this harness's words.
  Script script(const Exposure& exposure) const;

  /// Writes the harness's files, and returns its command.
  Command prepare(Sandbox& sandbox, const Exposure& exposure, const std::string& token);

  /// Waits until the harness ends, or stops it at the deadline or a grace after the last turn.
  HarnessEnd await_end(GuestProcess& process, const ModelEndpoint& model,
                       Clock::time_point started) const;

  /// The plugin's reply to `launch`, for the evidence.
  const json::value& launch() const { return launch_; }

private:
  std::optional<ModelReply> phrase(const json::object& step) const;
  std::optional<std::string> failure_of(const Finished& finished) const;

  const EpisodeJob& job_;
  Instance plugin_;
  json::value launch_;
};

} // namespace wfcore
