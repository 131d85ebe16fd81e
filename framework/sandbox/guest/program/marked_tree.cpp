#include "sandbox/guest/program/services.hpp"
#include "support/process_tree.hpp"

#include <sys/resource.h>

#include <chrono>
#include <csignal>
#include <thread>

namespace wfcore {
namespace {

/// The mark is a value of this limit, which Linux does not enforce. Unlike a variable, it stays
/// through `env -i`, and unlike a session, through `setsid`.
constexpr auto marked_limit = RLIMIT_RSS;

rlim_t mark_of(pid_t process) {
  rlimit limit{};
  return ::prlimit(process, marked_limit, nullptr, &limit) == 0 ? limit.rlim_cur : 0;
}

} // namespace

bool mark_descendants() {
  rlimit limit{};
  ::getrlimit(marked_limit, &limit);
  const auto time =
      static_cast<rlim_t>(std::chrono::steady_clock::now().time_since_epoch().count());
  limit.rlim_cur = (rlim_t{1} << 60) | (time % (1U << 30)) << 24 | static_cast<rlim_t>(::getpid());
  return ::setrlimit(marked_limit, &limit) == 0 && mark_of(::getpid()) == limit.rlim_cur;
}

MarkedEnding kill_marked() {
  const rlim_t mark = mark_of(::getpid());
  std::set<pid_t> killed;
  bool found = mark != 0;
  for (int round = 0; found && round < 500; ++round) {
    found = false;
    for (const ListedProcess& process : list_processes()) {
      if (process.id != ::getpid() && !process.zombie && mark_of(process.id) == mark) {
        ::kill(process.id, SIGKILL);
        killed.insert(process.id);
        found = true;
      }
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(found ? 10 : 0));
  }
  return {killed.size(), found};
}

} // namespace wfcore
