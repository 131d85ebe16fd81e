#pragma once

// A task.toml, with Harbor's defaults. Unknown keys are ignored, unless they are misspellings.

#include "files.hpp"

#include <wfcore/json.hpp>

#include <chrono>
#include <optional>

namespace harbor {

/// What a network allows, as patterns of support/host_pattern.hpp: "*" if public, and none if off.
using Hosts = wf::Strings;
/// A verifier's numbers by their names.
using Rewards = std::map<std::string, double>;

struct HealthCheck {
  std::string command;
  std::chrono::seconds timeout;
  double interval;
  double start_period;
  double start_interval;
  double retries;
};

struct Artifact {
  std::string source;
  std::string destination{};
  wf::Strings exclude{};
  std::string service{}; ///< Empty for main.
};

/// A command that runs before the artifacts are collected.
struct CollectHook {
  std::string command;
  std::string service; ///< Empty for main.
  std::string user;
  std::chrono::seconds timeout;
};

/// [environment] or [verifier.environment].
struct EnvironmentConfig {
  std::string image;
  std::string workdir;
  std::chrono::seconds build_timeout{};
  double cpus = 0;
  std::int64_t memory_mb = 0;
  wf::StringMap variables;
  Hosts network;
};

/// A container's definition: its table, and the folder with its Dockerfile or compose file.
struct Definition {
  EnvironmentConfig config;
  fs::path folder;
  bool has_tests = false; ///< Whether a verifier's image brings /tests itself.
};

/// One of [[steps]], with what it inherits. A task without steps has one, with no name.
struct Step {
  std::string name;
  fs::path folder; ///< Holds instruction.md.
  std::optional<HealthCheck> health_check;

  std::chrono::seconds agent_timeout{}; ///< Zero for none.
  std::string agent_user;               ///< Empty for the image's.
  Hosts agent_network;

  std::vector<CollectHook> hooks;
  std::vector<Artifact> artifacts;

  std::optional<Definition> separate_verifier;
  std::chrono::seconds verifier_timeout{};
  std::string verifier_user;
  Hosts verifier_network;
  wf::StringMap verifier_variables;
  Rewards min_rewards;

  /// The name of its network phase for "agent" or "verifier".
  std::string phase(const std::string& role) const {
    return name.empty() ? role : name + "/" + role;
  }
};

struct TaskConfig {
  Definition environment;
  std::optional<HealthCheck> health_check;
  std::string skills_dir;
  wf::Array mcp_servers; ///< As a task's setup has them.
  wf::StringMap solution_variables;
  std::vector<Step> steps;
  bool last_step_counts = false; ///< In place of the steps' mean.
  wf::Strings unsupported;       ///< What it asks for that wfcore cannot give.
};

/// Throws Error::bad_input with the line.
TaskConfig read_config(const fs::path& folder);

} // namespace harbor
