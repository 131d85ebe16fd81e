#pragma once

#include "dockerfile.hpp"

#include <wfcore/environment.hpp>

namespace harbor {

/// What an episode needs of a task's folder. It travels as wf::Task::data.
struct TrialPlan {
  std::vector<Copy> copies; ///< Made before the agent starts.
  fs::path tests;
  wf::StringMap verifier_variables;
  std::chrono::seconds verifier_timeout;
  std::string mistakes;      ///< In the task's scripts. Begins the explanation of a verdict.
  wf::Strings ignored_tests; ///< Paths in the sandbox that .harborignore excludes.

  wf::Json to_json() const;
  static TrialPlan from_json(const wf::Json& data);
};

/// What the matrix's settings keep from tasks that may count on it.
struct Withheld {
  bool network = false;
  bool image = false;
};

/// One attempt at a task: Harbor's folders before the agent, and its tests after.
class Trial : public wf::Episode {
public:
  Trial(TrialPlan plan, wf::Sandbox sandbox, Withheld withheld);

  wf::ToolResult call(const std::string& tool, const wf::Json& arguments) override;
  wf::Verdict verify(const wf::Array& calls) override;

private:
  wf::Finished run(const char* script, wf::Strings arguments) const;
  /// Returns what it printed.
  std::string must(const char* script, const wf::Strings& arguments) const;

  TrialPlan plan_;
  wf::Sandbox sandbox_;
  Withheld withheld_;
  bool image_has_tests_;
};

} // namespace harbor
