#pragma once

#include "task_folder.hpp"

namespace harbor {

struct TestOutcome {
  Rewards rewards;
  std::string detail; ///< How the tests ended.
  std::string fix;
};

/// Runs a step's tests in the agent's sandbox or the verifier's own. With `keep_tests`, what the
/// image has in /tests stays. Throws Error::broken if they give no reward that can be trusted.
TestOutcome run_tests(const wf::Sandbox& sandbox, const TaskFolder& task, const Step& step,
                      bool keep_tests, const Options& options);

} // namespace harbor
