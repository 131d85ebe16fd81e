#pragma once

#include "domain/live_model.hpp"
#include "domain/manifest.hpp"
#include "endpoints/model/script.hpp"
#include "endpoints/tools/mcp_traffic.hpp"
#include "install/runtime.hpp"
#include "sandbox/provider_calls.hpp"

namespace wfcore {

/// A plugin as one episode uses it.
struct Participant {
  std::string name; ///< The matrix's.
  PluginConfig config;
  json::value constraints;
};

/// All that a worker needs to run one episode.
struct EpisodeJob {
  Participant provider;
  Participant harness;
  Participant environment;
  std::optional<Runtime> runtime;
  std::string exposure;
  Toolset toolset;
  Task task;
  std::vector<Step> steps; ///< What the model does.
  std::optional<double> expected_reward;
  ModelFault fault;
  McpOptions mcp;
  std::string sandbox_name;
  ResourceLimits limits;
  Milliseconds timeout;
  Milliseconds exit_grace;
  bool keep_failed = false;
  bool all_evidence = false;
  std::optional<LiveModel> live{}; ///< It makes its own moves, in place of `steps`.
  fs::path context{}; ///< The host folder of the harness's instructions and skills, if it has one.
};

json::object to_json(const EpisodeJob& job);
EpisodeJob episode_job_from_json(const json::value& stored);

} // namespace wfcore
