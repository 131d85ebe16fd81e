#pragma once

#include "plan/compatibility.hpp"

namespace wfcore {

/// One combination of the matrix. It points into the ResolvedMatrix that it was planned from.
struct Planned {
  const ResolvedPlugin* provider = nullptr;
  const ResolvedPlugin* harness = nullptr;
  const ResolvedPlugin* environment = nullptr;
  std::string exposure;
  const Model* model = nullptr;
  const Task* task = nullptr; ///< Null if the environment is unusable and so gave no tasks.

  std::shared_ptr<const Skip> skip{};
  /// The skip is for a plugin that the matrix names and that cannot run here.
  bool required_but_unusable = false;
  const Rule* expected_failure = nullptr;
  /// From 1, for an episode that is live or repeated. Repeats share their id.
  std::optional<std::size_t> repeat{};

  Axes axes() const;
  std::string id() const;
  /// Null for a scripted model, and if the replay lacks the task.
  const Recording* recording() const;
};

struct PlanOptions {
  /// Whether a harness that is not installed is a skip. Without this it is planned.
  bool require_installed = false;
  /// How often each episode runs, times a live model's own repeats.
  std::size_t repeat = 1;
};

/// Every combination exactly once, or once for each repeat, in a fixed order. Pure.
std::vector<Planned> make_plan(const ResolvedMatrix& parts, const PlanOptions& options);

} // namespace wfcore
