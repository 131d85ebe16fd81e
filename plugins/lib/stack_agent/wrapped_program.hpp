#pragma once

#include <wfcore/harness.hpp>

namespace stack_agent {

/// A harness's program that a stack's agent starts, such as Claude Code.
struct WrappedProgram {
  wf::Package package{}; ///< Its source is empty if there is none.
  std::string api{};     ///< The model API that it speaks. Empty if that is not known.
  std::string model{};   ///< A model that its users run.
  std::string shell_tool{};
  std::string shell_argument = "command";
  std::size_t max_result_bytes = 0; ///< Zero for no limit, here and below.
  std::size_t max_shell_output_bytes = 0;
};

/// By the name of wfcore's own harness for it, with which it shares its install. Any other name
/// gives a program of which nothing is known.
WrappedProgram wrapped_program(const std::string& name);

} // namespace stack_agent
