#pragma once

#include "mcp_client/connection.hpp"
#include "support/fd.hpp"

namespace mcp {

/// A server and all that it starts. They run under a keeper process, which ends them when the
/// server exits or this process lets go, even by SIGKILL. wf::run cannot do that: it blocks, and
/// spares what a program leaves behind.
class Process final : public Program {
public:
  /// The keeper removes the folders `temporary` in the end. There must be one.
  Process(const Strings& argv, const StringMap& variables, const std::string& cwd,
          const Strings& temporary);
  ~Process() override { end(); }

  int input() const override { return input_.get(); }
  int output() const override { return output_.get(); }
  std::string last_words() const override;
  int end() override;

private:
  wfcore::Fd input_;
  wfcore::Fd output_;
  wfcore::Fd errors_;
  wfcore::Fd lifeline_;
  pid_t keeper_ = 0;
  int status_ = 0;
};

} // namespace mcp
