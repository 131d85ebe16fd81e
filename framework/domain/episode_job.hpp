#pragma once

#include "domain/catalog.hpp"
#include "domain/constraints.hpp"
#include "domain/gateway.hpp"
#include "domain/live_model.hpp"
#include "domain/manifest.hpp"
#include "domain/model_fault.hpp"
#include "domain/resource_limits.hpp"
#include "domain/result.hpp"
#include "domain/runtime.hpp"
#include "domain/tool_traffic.hpp"

namespace wfcore {

/// A plugin as one episode uses it.
struct EpisodePlugin {
  std::string name; ///< The matrix's.
  PluginConfig config;
  Constraints constraints;
};
BOOST_DESCRIBE_STRUCT(EpisodePlugin, (), (name, config, constraints))

/// All that a worker needs to run one episode.
struct EpisodeJob {
  EpisodePlugin provider;
  EpisodePlugin harness;
  EpisodePlugin environment;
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
  Milliseconds timeout{};
  Milliseconds exit_grace{};
  bool keep_failed = false;
  bool all_evidence = false;
  std::string model{};             ///< The matrix's name for it.
  std::optional<LiveModel> live{}; ///< It chooses its own calls, in place of `steps`.
  fs::path context{}; ///< The host folder of the harness's instructions and skills, if it has one.
  std::string model_name{}; ///< The live model's own name, also in the scripted episode before it.
  bool replayed = false;
  std::string answer{};             ///< The scripted model's last text, if it matters.
  std::optional<Gateway> gateway{}; ///< It stands between the harness and the script.
};
BOOST_DESCRIBE_STRUCT(EpisodeJob, (),
                      (provider, harness, environment, runtime, exposure, toolset, task, steps,
                       expected_reward, fault, mcp, sandbox_name, limits, timeout, exit_grace,
                       keep_failed, all_evidence, model, model_name, replayed, live, gateway,
                       context, answer))

/// What a worker returns for an EpisodeJob.
struct EpisodeOutcome {
  Result result{};
  StringMap evidence{}; ///< Each file's content, by its name.
  bool sandbox_removed = false;
  std::string full_folder{}; ///< One that was full while the sandbox still took up room.
};
BOOST_DESCRIBE_STRUCT(EpisodeOutcome, (), (result, evidence, sandbox_removed, full_folder))

} // namespace wfcore
