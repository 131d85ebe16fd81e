#pragma once

#include "support/fd.hpp"
#include "values.hpp"

namespace mcp {

/// A server and all that it starts. They run under a keeper process, which ends them when the
/// server exits or this process lets go, even by SIGKILL. wf::run cannot do that: it blocks, and
/// spares what a program leaves behind.
class Process {
public:
  /// The keeper removes `scratch`, the working folder, in the end.
  Process(const Strings& argv, const StringMap& variables, const std::string& scratch);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() { end(); }

  /// A socket, so that writing to a dead server raises no SIGPIPE.
  int input() const { return input_.get(); }
  int output() const { return output_.get(); }
  /// The end of its stderr.
  std::string last_words() const;
  /// Returns the exit status, or 128 + the signal.
  int end();

private:
  wfcore::Fd input_;
  wfcore::Fd output_;
  wfcore::Fd errors_;
  wfcore::Fd lifeline_;
  pid_t keeper_ = 0;
  int status_ = 0;
};

} // namespace mcp
