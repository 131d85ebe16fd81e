#pragma once

#include <sys/types.h>

#include <optional>
#include <set>
#include <vector>

namespace wfcore {

struct ListedProcess {
  pid_t id;
  pid_t parent;
  bool zombie;
};

/// Those that /proc shows.
std::vector<ListedProcess> list_processes();

/// Makes this process the parent of every orphan below it. Throws std::system_error.
void adopt_orphans();

/// A child that leads a process group, and all that it starts. The calling process must have called
/// adopt_orphans() and have no other children: ending its children until none is left then ends the
/// whole tree, whatever sessions that made.
class ProcessTree {
public:
  explicit ProcessTree(pid_t root) : root_(root) {}

  /// Collects the processes that have ended, without waiting. Returns whether any is left.
  bool reap();
  /// As waitpid() gives it, once the root has been collected.
  std::optional<int> root_status() const { return root_status_; }

  /// Sends SIGTERM to the root's group and to the orphans outside it, to each only once.
  void ask_to_end();
  /// Kills every process that it may, and waits for them; reap() then says whether one survived.
  /// Returns how many orphans it killed.
  std::size_t kill_all();

private:
  pid_t wait_for(pid_t process, int options);

  pid_t root_;
  std::optional<int> root_status_;
  std::set<pid_t> asked_; ///< A group as its negative id.
};

/// From waitpid()'s status: the exit status, or 128 + the signal.
int exit_code_of(int status);
/// Zero if the process exited.
int signal_of(int status);

} // namespace wfcore
