#pragma once

#include "base/spawn.hpp"
#include "kit/kit.hpp"
#include "support/fd.hpp"

#include <sys/wait.h>

#include <csignal>
#include <fstream>
#include <thread>

namespace wfcore::test {

/// Fails the test if `condition` does not come true within a minute.
inline void wait_until(const std::function<bool()>& condition) {
  const auto deadline = Clock::now() + 60s;
  while (!condition()) {
    REQUIRE(Clock::now() < deadline);
    std::this_thread::sleep_for(10ms);
  }
}

inline std::vector<int> children_of(int process) {
  std::vector<int> found;
  std::error_code ended;
  for (const auto& thread : fs::directory_iterator(fmt::format("/proc/{}/task", process), ended)) {
    std::ifstream children(thread.path() / "children");
    for (int child = 0; children >> child;) {
      found.push_back(child);
    }
  }
  return found;
}

/// A program that runs while the test goes on.
class Background {
public:
  explicit Background(const Command& command) {
    Strings argv = command.argv;
    for (const auto& [name, value] : command.env) {
      argv.insert(argv.begin(), fmt::format("{}={}", name, value));
    }

    const Fd nothing(::open("/dev/null", O_RDONLY | O_CLOEXEC));
    id_ = spawn("/usr/bin/env", argv, own_variables(), command.cwd, {nothing.get(), 1, 2});
  }
  Background(const Background&) = delete;
  Background& operator=(const Background&) = delete;
  ~Background() {
    if (id_ > 0) {
      end(SIGTERM);
    }
  }

  /// Returns the wait status.
  int end(int signal) {
    int status = 0;
    ::kill(id_, signal);
    ::waitpid(std::exchange(id_, 0), &status, 0);
    return status;
  }

  /// wfcore's one child, whose own children are the workers.
  int fork_server() const { return children_of(id_).at(0); }

  /// SIGKILL for wfcore and its workers at once, as when a machine's CI job is killed.
  void kill_with_children() {
    ::kill(id_, SIGSTOP);
    for (const int child : children_of(id_)) {
      ::kill(child, SIGSTOP);
      for (const int worker : children_of(child)) {
        ::kill(worker, SIGKILL);
      }
      ::kill(child, SIGKILL);
    }
    end(SIGKILL);
  }

private:
  int id_ = 0;
};

} // namespace wfcore::test
