#pragma once

#include "test_run.hpp"

namespace harbor {

/// One attempt at a task: for each step, Harbor's preparations before the agent and its tests
/// after.
class Trial : public wf::Episode {
public:
  Trial(const wf::Task& task, wf::Sandbox sandbox, Options options);

  wf::ToolResult call(const std::string& tool, const wf::Json& arguments) override;
  wf::Verdict verify(const wf::Array& calls) override;

private:
  const Step& step() const { return task_.config.steps.at(rewards_.size()); }
  /// Leaves the sandbox in the agent's phase, or returns why the step cannot begin.
  std::optional<std::string> begin_step();
  std::string await_agent() const;
  TestOutcome test_step() const;

  Options options_;
  TaskFolder task_;
  wf::Sandbox sandbox_;
  bool plays_solution_;
  fs::path artifacts_; ///< Empty unless they are stored.
  bool image_has_tests_ = false;
  std::chrono::steady_clock::time_point agent_began_;
  std::vector<Rewards> rewards_; ///< Of the steps that are over.
  std::string shortfall_;        ///< How the first step ended that did not give 1.
};

} // namespace harbor
