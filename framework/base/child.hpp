#pragma once

// For processes that are not started by exec, and are otherwise run like any other.

#include "base/process.hpp"
#include "support/fd.hpp"

#include <memory>

namespace wfcore {

/// Owns a running process that leads a process group. Unless it was reaped, the group is killed.
class Child {
public:
  /// `wait` gives the process's status as waitpid() does. Its id must stay in use until then.
  Child(int id, std::function<int(int id)> wait);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  /// Readable once the process has ended.
  int ended_fd() const { return checked(handle_.get(), "pidfd_open"); }
  void signal_group(int number) const;
  int reap();

private:
  int id_;
  Fd handle_;
  std::function<int(int id)> wait_;
};

/// run_process(), but `start` makes the process, or throws std::system_error. Of `command.argv`
/// only the first is used, for that error's message.
Finished run_child(const Command& command, const ProcessOptions& options,
                   const std::function<std::unique_ptr<Child>(wf_streams)>& start);

/// Waits for a child of this process, and gives its status.
int wait_for_child(int id);

} // namespace wfcore
