// The keeper reads its job from standard input. Its standard output is the line, a socket: it
// answers each byte with a line break while the service runs, and ends with "ENDING\nLOG".

#include "features/services/service_keeper.hpp"

#include "base/child.hpp"
#include "base/files.hpp"
#include "base/interrupt.hpp"
#include "base/json.hpp"
#include "base/spawn.hpp"

#include <fmt/core.h>

#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <fstream>
#include <set>

namespace wfcore {
namespace {

constexpr std::size_t log_limit = std::size_t{1} << 20;
constexpr int line = STDOUT_FILENO;
constexpr Milliseconds reap_interval = 250ms;
constexpr Milliseconds stopping_interval = 10ms;

std::vector<pid_t> own_children() {
  std::vector<pid_t> children;
  std::error_code ignored;
  for (const fs::directory_entry& process : fs::directory_iterator("/proc", ignored)) {
    std::ifstream status(process.path() / "status");
    std::string text;
    while (std::getline(status, text) && !text.starts_with("PPid:")) {
    }
    if (text == fmt::format("PPid:\t{}", ::getpid())) {
      children.push_back(std::stoi(process.path().filename()));
    }
  }
  return children;
}

class Keeper {
public:
  /// Throws std::system_error.
  explicit Keeper(const json::value& job) {
    for (const auto& [name, value] : string_map_at(job, "env")) {
      ::setenv(name.c_str(), value.c_str(), 1);
    }
    const Strings argv = strings_at(job, "argv");
    const auto program = find_program(argv.at(0));
    if (!program) {
      throw std::system_error(ENOENT, std::generic_category());
    }
    const Fd nothing(::open("/dev/null", O_RDONLY | O_CLOEXEC));
    Pipe output = make_pipe();
    root_ = spawn(*program, {argv.begin() + 1, argv.end()}, own_variables(), text_at(job, "cwd"),
                  {nothing.get(), output.write.get(), output.write.get()});
    output_ = std::move(output.read);
    set_nonblocking(output_.get());
  }

  /// Until the service ends, or wfcore no longer wants it.
  void watch() {
    for (bool wanted = true; wanted && !ending_ && interrupted() == 0;) {
      const bool asked = wait(line, reap_interval);
      reap();
      wanted = !asked || ending_ || (!buffer_.read(line).empty() && write_all(line, "\n"));
    }
  }

  /// A subreaper inherits each orphan, so ending its own children until none is left ends the
  /// whole tree, whatever sessions that made.
  void end_tree(Milliseconds grace) {
    const auto deadline = Clock::now() + grace;
    std::set<pid_t> asked;
    const pid_t asked_group = ending_ ? 0 : root_;
    if (!ending_) {
      ::kill(-root_, SIGTERM);
    }
    for (bool reachable = true; reachable && reap(); wait(-1, stopping_interval)) {
      const bool late = Clock::now() >= deadline;
      reachable = !late;
      for (const pid_t child : own_children()) {
        if (late) {
          reachable = ::kill(child, SIGKILL) == 0 || reachable;
        } else if (::getpgid(child) != asked_group && asked.insert(child).second) {
          ::kill(child, SIGTERM);
        }
      }
    }
    if (reap()) {
      log_.append("\n[wfcore: a process of this service belongs to another user, and is left]\n");
      return;
    }
    while (read_output()) {
    }
  }

  std::string report() const { return ending_.value_or("stopped") + "\n" + log_.marked(); }

private:
  /// Whether any process is left.
  bool reap() {
    int status = 0;
    pid_t ended = 0;
    while ((ended = ::waitpid(-1, &status, WNOHANG)) > 0) {
      if (ended == root_ && !ending_) {
        ending_ = Finished{.code = WEXITSTATUS(status),
                           .signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0}
                      .ending();
      }
    }
    return ended == 0;
  }

  bool read_output() {
    const std::string_view bytes = buffer_.read(output_.get());
    log_.append(bytes);
    if (buffer_.ended()) {
      output_.close();
    }
    return !bytes.empty();
  }

  /// Takes what the service prints meanwhile. Returns whether `other` can be read.
  bool wait(int other, Milliseconds most) {
    std::array<pollfd, 2> events{{{other, POLLIN, 0}, {output_.get(), POLLIN, 0}}};
    ::poll(events.data(), events.size(), static_cast<int>(most.count()));
    if (events[1].revents != 0) {
      read_output();
    }
    return events[0].revents != 0;
  }

  pid_t root_ = 0;
  std::optional<std::string> ending_;
  Fd output_;
  Output log_{log_limit};
  ReadBuffer buffer_;
};

} // namespace

KeptProcess::KeptProcess(const Command& command, Milliseconds stop_grace) {
  const Fd job = make_memory_file();
  write_all(job.get(), dump({{"argv", to_json(command.argv)},
                             {"env", to_json(command.env)},
                             {"cwd", command.cwd},
                             {"grace_ms", stop_grace.count()}}));
  ::lseek(job.get(), 0, SEEK_SET);
  auto [ours, theirs] = make_socket_pair();
  keeper_ = spawn(own_prefix() / "bin/wfcore", {"keep-service"}, own_variables(), "",
                  {job.get(), theirs.get(), theirs.get()});
  line_ = std::move(ours);
}

bool KeptProcess::running() {
  if (!line_) {
    return false;
  }
  char answer = 0;
  ::send(line_.get(), "?", 1, MSG_NOSIGNAL);
  if (TEMP_FAILURE_RETRY(::recv(line_.get(), &answer, 1, MSG_PEEK)) == 1 && answer == '\n') {
    return ::recv(line_.get(), &answer, 1, 0) == 1;
  }
  stop();
  return false;
}

void KeptProcess::stop() {
  if (!line_) {
    return;
  }
  ::shutdown(line_.get(), SHUT_WR);
  const std::string report = read_to_end(line_.get());
  line_.close();
  wait_for_child(keeper_);
  const std::size_t end = report.find('\n');
  ending_ = end == std::string::npos ? "its keeper was killed" : report.substr(0, end);
  log_ = report.substr(end + 1);
}

int keep_service() {
  // With another name, so that one who kills wfcore by name leaves this process to clean up.
  ::prctl(PR_SET_NAME, "wf-service");
  checked(::prctl(PR_SET_CHILD_SUBREAPER, 1), "prctl");
  catch_interrupts();
  const json::value job = parse_json(read_to_end(STDIN_FILENO));
  try {
    Keeper keeper(job);
    keeper.watch();
    keeper.end_tree(Milliseconds(integer_at(job, "grace_ms").value_or(0)));
    write_all(line, keeper.report());
  } catch (const std::system_error& error) {
    write_all(line, fmt::format("exit status 127\ncannot run {}: {}\n",
                                strings_at(job, "argv").at(0), error.code().message()));
  }
  return 0;
}

} // namespace wfcore
