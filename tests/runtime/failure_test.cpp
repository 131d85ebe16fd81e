// Installs that go wrong before any registry is asked.

#include "base/interrupt.hpp"
#include "install/interpreter.hpp"
#include "install/staging.hpp"
#include "runtime/machine.hpp"

#include <sys/eventfd.h>
#include <sys/wait.h>

#include <csignal>
#include <thread>

using namespace wfcore;
using namespace wfcore::test;

namespace {

constexpr int exit_interrupted = 3;

/// Installs in a child process, since an interrupt cannot be taken back, and signals the child once
/// `cue` exists. Each step of progress makes the file "progress". Returns the wait status.
int signal_install(const Machine& machine, const std::string& cue, int signal) {
  const pid_t child = ::fork();
  REQUIRE(child >= 0);
  if (child == 0) {
    // A forked child would otherwise wake the parent's later cases through the shared descriptor.
    ::dup3(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), interrupt_fd(), O_CLOEXEC);
    catch_interrupts();
    try {
      install_runtime(semver(), machine.cache(),
                      [&](std::string_view step) { machine.dir().write("progress", step); });
    } catch (const std::exception& error) {
      ::_exit(contains(error.what(), "interrupted") ? exit_interrupted : 1);
    }
    ::_exit(0);
  }
  const auto deadline = deadline_after(20s);
  while (!fs::exists(machine.dir() / cue) && Clock::now() < deadline) {
    std::this_thread::sleep_for(5ms);
  }
  ::kill(child, signal);
  int status = 0;
  ::waitpid(child, &status, 0);
  CHECK(Clock::now() < deadline);
  return status;
}

void add_stalling_micromamba(const Machine& machine) {
  machine.add_script("micromamba",
                     R"(touch "$TMPDIR/half-made" "${0%/*}/../stalled"; exec sleep 60)");
}

} // namespace

TEST_CASE("an interrupt stops the installer and leaves nothing") {
  const Machine machine;
  add_stalling_micromamba(machine);
  CHECK(WEXITSTATUS(signal_install(machine, "stalled", SIGINT)) == exit_interrupted);
  CHECK(machine.cached() == Strings{".lock"});
}

TEST_CASE("an interrupt ends the wait for another install") {
  const Machine machine;
  const InstallLock other(machine.cache() / "runtimes", [] {});
  CHECK(WEXITSTATUS(signal_install(machine, "progress", SIGINT)) == exit_interrupted);
  CHECK_CONTAINS(read_file(machine.dir() / "progress"), "waiting for another install");
}

TEST_CASE("what a killed install left is never used and goes with the next install") {
  const Machine machine;
  add_stalling_micromamba(machine);
  CHECK(WTERMSIG(signal_install(machine, "stalled", SIGKILL)) == SIGKILL);
  CHECK(machine.cached().size() == 2);
  CHECK_FALSE(find_runtime(semver(), machine.cache()));

  machine.add_script("micromamba", "echo 'the mirror is down' >&2; exit 7");
  CHECK_CONTAINS(machine.failure(pyflakes()).what(),
                 "micromamba failed (exit status 7): the mirror is down");
  CHECK(machine.cached() == Strings{".lock"});
}

TEST_CASE("without an interpreter that is new enough the fix is micromamba") {
  const Machine machine;
  for (Package package : {semver(), pyflakes()}) {
    package.interpreter = "99";
    const Error error = machine.failure(package);
    CHECK(error.status == WF_BROKEN);
    CHECK_CONTAINS(error.what(), package.source == "npm" ? "needs Node 99" : "needs Python 99");
    CHECK_CONTAINS(error.fix, "put micromamba on PATH");
  }
  CHECK(machine.cached() == Strings{".lock"});
}

TEST_CASE("a shim is resolved and a sandbox gets only the interpreter's own folders") {
  const Machine machine;
  const fs::path real = fs::canonical(machine.dir().write("home/bin/node", ""));
  machine.dir().write("home/lib/libnode.so", "");
  machine.dir().write("home/private/notes", "");
  machine.add_script("shim", "echo 20.10.0; echo " + shell_words({real}));
  const Language language{.title = "Node", .programs = {"shim"}};
  InstallJob job{.package = semver(), .scratch = machine.dir().path()};
  job.package.interpreter = "20.9";
  CHECK(find_host_interpreter(job, language) == real);
  CHECK(host_dirs_of(real) ==
        Strings{real.parent_path(), real.parent_path().parent_path() / "lib"});
  CHECK(host_dirs_of("/usr/local/bin/node").empty());
  job.package.interpreter = "20.11";
  CHECK_CONTAINS(error_of([&] { find_host_interpreter(job, language); }).what(),
                 real.string() + " is 20.10.0");
}

TEST_CASE("a cache that cannot be made is reported with a fix") {
  const Machine machine;
  machine.dir().write("cache", "a file");
  CHECK_CONTAINS(machine.failure(semver()).fix, "WFCORE_CACHE");
}
