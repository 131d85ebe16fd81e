#include "support/process_tree.hpp"

#include "support/fd.hpp"

#include <dirent.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdlib>
#include <memory>
#include <vector>

namespace wfcore {
namespace {

/// It reads every process's parent, since not all kernels have /proc/PID/task/PID/children.
std::vector<pid_t> own_children() {
  std::vector<pid_t> children;
  const std::unique_ptr<DIR, int (*)(DIR*)> processes(::opendir("/proc"), ::closedir);
  ReadBuffer buffer;
  while (const dirent* entry = processes ? ::readdir(processes.get()) : nullptr) {
    const Fd file(::open(("/proc/" + std::string(entry->d_name) + "/stat").c_str(), O_RDONLY));
    // The line is "PID (NAME) STATE PARENT ...", and NAME may hold anything.
    const std::string line(buffer.read(file.get()));
    const std::size_t name_end = line.rfind(") ");
    if (name_end != std::string::npos && name_end + 4 < line.size() &&
        std::strtol(&line[name_end + 4], nullptr, 10) == ::getpid()) {
      children.push_back(static_cast<pid_t>(std::strtol(line.c_str(), nullptr, 10)));
    }
  }
  return children;
}

} // namespace

void adopt_orphans() {
  checked(::prctl(PR_SET_CHILD_SUBREAPER, 1), "prctl");
}

bool ProcessTree::reap() {
  pid_t ended = 0;
  do {
    ended = wait_for(-1, WNOHANG);
  } while (ended > 0);
  return ended == 0;
}

void ProcessTree::ask_to_end() {
  if (!root_status_ && asked_.insert(-root_).second) {
    ::kill(-root_, SIGTERM);
  }
  for (const pid_t child : own_children()) {
    if (!asked_.contains(-::getpgid(child)) && asked_.insert(child).second) {
      ::kill(child, SIGTERM);
    }
  }
}

std::size_t ProcessTree::kill_all() {
  std::size_t orphans = 0;
  for (bool reached_any = true; reached_any && reap();) {
    ::kill(-root_, SIGKILL);
    std::vector<pid_t> children = own_children();
    std::erase_if(children, [](pid_t child) { return ::kill(child, SIGKILL) != 0; });
    for (const pid_t child : children) {
      wait_for(child, 0);
      orphans += child == root_ ? 0 : 1;
    }
    reached_any = !children.empty();
  }
  return orphans;
}

pid_t ProcessTree::wait_for(pid_t process, int options) {
  int status = 0;
  const auto ended = static_cast<pid_t>(TEMP_FAILURE_RETRY(::waitpid(process, &status, options)));
  if (ended == root_ && !root_status_) {
    root_status_ = status;
  }
  return ended;
}

int exit_code_of(int status) {
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

int signal_of(int status) {
  return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

} // namespace wfcore
