#pragma once

#include "files.hpp"

#include <wfcore/json.hpp>

#include <chrono>

namespace harbor {

/// A task.toml, with Harbor's defaults. Unknown keys are ignored, unless they are misspellings.
struct TaskConfig {
  std::string image;
  std::string workdir;
  std::chrono::seconds build_timeout{};
  std::chrono::seconds agent_timeout{}; ///< Zero for none.
  std::chrono::seconds verifier_timeout{};
  wf::StringMap variables;
  wf::StringMap solution_variables;
  wf::StringMap verifier_variables;
  bool has_network = true; ///< In any phase.
  bool separate_verifier = false;
  wf::Strings unsupported; ///< What it asks for that wfcore cannot give.
};

/// Throws Error::bad_input with the line.
TaskConfig read_config(const fs::path& file);

} // namespace harbor
