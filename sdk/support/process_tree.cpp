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
  for (const ListedProcess& process : list_processes()) {
    if (process.parent == ::getpid()) {
      children.push_back(process.id);
    }
  }
  return children;
}

} // namespace

std::vector<ListedProcess> list_processes() {
  std::vector<ListedProcess> found;
  const std::unique_ptr<DIR, int (*)(DIR*)> processes(::opendir("/proc"), ::closedir);
  const auto number = [](const char* text) {
    return static_cast<pid_t>(std::strtol(text, nullptr, 10));
  };
  ReadBuffer buffer;
  while (const dirent* entry = processes ? ::readdir(processes.get()) : nullptr) {
    const Fd file(::open(("/proc/" + std::string(entry->d_name) + "/stat").c_str(), O_RDONLY));
    // The line is "PID (NAME) STATE PARENT ...", and NAME may hold anything.
    const std::string line(buffer.read(file.get()));
    const std::size_t name_end = line.rfind(") ");
    if (name_end != std::string::npos && name_end + 4 < line.size()) {
      found.push_back(
          {number(line.c_str()), number(&line[name_end + 4]), line[name_end + 2] == 'Z'});
    }
  }
  return found;
}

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
  // Some sandboxes refuse signals to groups.
  if (!root_status_ && !asked_.contains(-root_) && ::kill(-root_, SIGTERM) == 0) {
    asked_.insert(-root_);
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
