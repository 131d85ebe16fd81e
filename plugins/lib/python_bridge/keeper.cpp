// wf-keeper PROGRAM [ARGUMENT...]: runs a plugin's Python, and sees that nothing outlives it.
//
// Standard input is the link to the bridge, which the program inherits. If the program ends
// well, its process group is killed, and daemons that it started are spared. If it fails, does not
// end once the link has closed, or the worker dies, everything below it is killed.

#include "support/fd.hpp"
#include "support/process_tree.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>

#include <csignal>
#include <cstdio>
#include <cstring>

namespace {

using namespace wfcore;

constexpr int orderly_exit = 99; // as in _serve.py
constexpr int exit_limit_ms = 3000;

[[noreturn]] void become(char** argv, const sigset_t& blocked) {
  ::setpgid(0, 0);
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  ::sigprocmask(SIG_UNBLOCK, &blocked, nullptr);
  ::execvp(argv[0], argv);
  static_cast<void>(std::fprintf(stderr, "cannot run %s: %s\n", argv[0], std::strerror(errno)));
  ::_exit(127);
}

/// Returns when the program has ended, or has to be ended.
void watch(ProcessTree& tree, const Fd& signals) {
  std::array<pollfd, 2> events{{{signals.get(), POLLIN, 0}, {STDIN_FILENO, POLLRDHUP, 0}}};
  while (!tree.root_status() &&
         ::poll(events.data(), events.size(), events[1].fd < 0 ? exit_limit_ms : -1) != 0) {
    if (events[1].revents != 0) {
      events[1].fd = -1;
    }
    if (signalfd_siginfo caught{}; events[0].revents != 0 &&
                                   ::read(signals.get(), &caught, sizeof caught) > 0 &&
                                   caught.ssi_signo != SIGCHLD) {
      return;
    }
    tree.reap();
  }
}

} // namespace

int main(int /*argc*/, char** argv) {
  sigset_t awaited;
  ::sigemptyset(&awaited);
  for (const int number : {SIGCHLD, SIGTERM, SIGINT, SIGHUP}) {
    ::sigaddset(&awaited, number);
  }
  ::sigprocmask(SIG_BLOCK, &awaited, nullptr);
  const Fd signals(::signalfd(-1, &awaited, SFD_CLOEXEC));
  // Where this is refused, the process group is still killed.
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  const pid_t python = signals ? ::fork() : -1;
  if (python == 0) {
    become(argv + 1, awaited);
  }
  if (python < 0) {
    std::perror("wf-keeper");
    return 127;
  }
  ::setpgid(python, python);
  ProcessTree tree(python);
  watch(tree, signals);
  ::kill(-python, SIGKILL);
  if (exit_code_of(tree.root_status().value_or(SIGKILL)) != orderly_exit) {
    tree.kill_all();
  }
  return exit_code_of(tree.root_status().value_or(SIGKILL));
}
