#include "process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>
#include <fstream>

namespace mcp {
namespace {

constexpr int lifeline_number = 3;
constexpr int grace_milliseconds = 500;
constexpr std::array ignored_signals{SIGINT, SIGTERM, SIGHUP, SIGPIPE};

int checked(int result) {
  if (result < 0) {
    throw Error::broken("cannot start the MCP server: " + std::generic_category().message(errno));
  }
  return result;
}

void join(Descriptor& reading, Descriptor& writing, bool as_sockets = false) {
  std::array<int, 2> ends{};
  checked(as_sockets ? ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data())
                     : ::pipe2(ends.data(), O_CLOEXEC));
  reading.reset(ends[0]);
  writing.reset(ends[1]);
}

int wait_for(pid_t child) {
  int status = 0;
  TEMP_FAILURE_RETRY(::waitpid(child, &status, 0));
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

/// Orphans come to a subreaper, so this reaches those that left the server's group too.
void kill_descendants() {
  const std::string list = "/proc/self/task/" + std::to_string(::getpid()) + "/children";
  for (pid_t child = 0; std::ifstream(list) >> child && ::kill(child, SIGKILL) == 0;) {
    wait_for(child);
  }
}

[[noreturn]] void become_server(const Strings& argv, const Strings& variables,
                                const std::string& scratch) {
  for (const int number : ignored_signals) {
    static_cast<void>(::signal(number, SIG_DFL));
  }
  ::close(lifeline_number);
  if (::setpgid(0, 0) == 0 && ::prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 &&
      ::chdir(scratch.c_str()) == 0) {
    ::execve(argv[0].c_str(), const_cast<char* const*>(wf::detail::pointers(argv).data()),
             const_cast<char* const*>(wf::detail::pointers(variables).data()));
  }
  ::dprintf(STDERR_FILENO, "cannot run %s: %s\n", argv[0].c_str(),
            std::generic_category().message(errno).c_str());
  ::_exit(127);
}

/// `streams` become the descriptors 0 to 3, and no other stays open.
[[noreturn]] void become_keeper(std::array<int, 4> streams, const Strings& argv,
                                const Strings& variables, const std::string& scratch) {
  ::setsid();
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  for (const int number : ignored_signals) {
    static_cast<void>(::signal(number, SIG_IGN));
  }
  for (int& stream : streams) {
    stream = ::fcntl(stream, F_DUPFD, lifeline_number + 1);
  }
  for (int number = 0; const int stream : streams) {
    ::dup2(stream, number++);
  }
  ::close_range(lifeline_number + 1, ~0U, 0);
  const pid_t server = ::fork();
  if (server == 0) {
    become_server(argv, variables, scratch);
  }
  if (server < 0) {
    ::_exit(127);
  }
  ::close(STDIN_FILENO);
  ::close(STDOUT_FILENO);

  std::array<pollfd, 2> events{{{static_cast<int>(::syscall(SYS_pidfd_open, server, 0)), POLLIN, 0},
                                {lifeline_number, POLLIN, 0}}};
  TEMP_FAILURE_RETRY(::poll(events.data(), events.size(), -1));
  // The specification's order: the end of its input, then SIGTERM, then SIGKILL.
  for (const int number : {SIGTERM, SIGKILL}) {
    ::poll(events.data(), 1, grace_milliseconds);
    ::kill(-server, number);
  }
  ::kill(server, SIGKILL);
  const int status = wait_for(server);
  kill_descendants();
  std::error_code ignored;
  std::filesystem::remove_all(scratch, ignored);
  ::_exit(status);
}

} // namespace

Process::Process(const Strings& argv, const StringMap& variables, const std::string& scratch) {
  Strings entries;
  for (const auto& [name, value] : variables) {
    entries.push_back(name);
    entries.back().append("=").append(value);
  }
  Descriptor its_input;
  Descriptor its_output;
  Descriptor its_lifeline;
  join(its_input, input_, true);
  join(output_, its_output);
  join(its_lifeline, lifeline_);
  // A file with no name: a pipe would stall a server that logs between calls.
  std::string log = scratch + "/stderr-XXXXXX";
  errors_.reset(checked(::mkostemp(log.data(), O_CLOEXEC | O_APPEND)));
  ::unlink(log.c_str());
  keeper_ = checked(::fork());
  if (keeper_ == 0) {
    become_keeper({its_input.get(), its_output.get(), errors_.get(), its_lifeline.get()}, argv,
                  entries, scratch);
  }
}

std::string Process::last_words() const {
  constexpr off_t most = 8192;
  std::string text(most, '\0');
  const off_t start = std::max<off_t>(0, ::lseek(errors_.get(), 0, SEEK_END) - most);
  text.resize(static_cast<std::size_t>(
      std::max<ssize_t>(0, ::pread(errors_.get(), text.data(), most, start))));
  return text;
}

int Process::end() {
  input_.reset();
  lifeline_.reset();
  if (keeper_ > 0) {
    status_ = wait_for(std::exchange(keeper_, 0));
  }
  return status_;
}

} // namespace mcp
