// The keeper reads its job from standard input. Its standard output is the line, a socket: it
// answers each byte with a line break while the service runs, and ends with "ENDING\nLOG". After
// the line break, the answer to `log_question` has a line with the log's end as a JSON string.

#include "features/services/service_keeper.hpp"

#include "base/child.hpp"
#include "base/files.hpp"
#include "base/interrupt.hpp"
#include "base/json.hpp"
#include "base/spawn.hpp"
#include "support/process_tree.hpp"

#include <fmt/format.h>

#include <poll.h>
#include <sys/prctl.h>

namespace wfcore {
namespace {

constexpr std::size_t log_limit = std::size_t{1} << 20;
constexpr int line_fd = STDOUT_FILENO;
constexpr char log_question = 'L';
constexpr Milliseconds reap_interval = 250ms;
constexpr Milliseconds stopping_interval = 10ms;

class Keeper {
public:
  /// Throws std::system_error.
  explicit Keeper(const json::value& job) {
    if (flag_at(job, "only_env")) {
      ::clearenv();
    }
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
    tree_ = ProcessTree(spawn(*program, {argv.begin() + 1, argv.end()}, own_variables(),
                              text_at(job, "cwd"),
                              {nothing.get(), output.write.get(), output.write.get()}));
    output_ = std::move(output.read);
    set_nonblocking(output_.get());
  }

  /// Until the service ends, or wfcore no longer wants it.
  void watch() {
    for (bool wanted = true; wanted && !tree_.root_status() && interrupted() == 0;) {
      const bool asked = wait(line_fd, reap_interval);
      tree_.reap();
      wanted = !asked || tree_.root_status() || answer();
    }
  }

  /// SIGTERM, and after `grace` SIGKILL.
  void end_tree(Milliseconds grace) {
    for (const auto deadline = Clock::now() + grace; tree_.reap() && Clock::now() < deadline;
         wait(-1, stopping_interval)) {
      tree_.ask_to_end();
    }
    tree_.kill_all();
    if (tree_.reap()) {
      log_.append("\n[wfcore: a process of this service belongs to another user, and is left]\n");
      return;
    }
    while (read_output()) {
    }
  }

  std::string report() const {
    const std::optional<int> status = tree_.root_status();
    const std::string ending =
        status ? Finished{.code = exit_code_of(*status), .signal = signal_of(*status)}.ending()
               : "stopped";
    return ending + "\n" + log_.marked();
  }

private:
  /// False if wfcore has closed the line.
  bool answer() {
    const std::string question(buffer_.read(line_fd));
    if (!question.starts_with(log_question)) {
      return !question.empty() && write_all(line_fd, "\n");
    }
    read_output();
    return write_all(line_fd, "\n" + dump(json::value(log_.tail())) + "\n");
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

  ProcessTree tree_{0};
  Fd output_;
  Output log_{log_limit};
  ReadBuffer buffer_;
};

} // namespace

KeptProcess::KeptProcess(const Command& command, Milliseconds stop_grace) {
  const Fd job = make_memory_file();
  write_all(job.get(), dump({{"argv", to_json(command.argv)},
                             {"env", to_json(command.env)},
                             {"only_env", command.only_env},
                             {"cwd", command.cwd},
                             {"grace_ms", stop_grace.count()}}));
  ::lseek(job.get(), 0, SEEK_SET);
  auto [ours, theirs] = make_socket_pair();
  keeper_ = spawn(own_prefix() / "bin/wfcore", {"keep-service"}, own_variables(), "",
                  {job.get(), theirs.get(), theirs.get()});
  line_ = std::move(ours);
}

bool KeptProcess::running() {
  return ask('?');
}

std::string KeptProcess::log_so_far() {
  if (!ask(log_question)) {
    return log_;
  }
  std::string line;
  for (ReadBuffer buffer; !line.ends_with('\n') && !buffer.ended();) {
    line += buffer.read(line_.get());
  }
  const json::value text = try_parse_json(line).value_or("");
  return std::string(text.as_string());
}

bool KeptProcess::ask(char question) {
  if (!line_) {
    return false;
  }
  char answer = 0;
  ::send(line_.get(), &question, 1, MSG_NOSIGNAL);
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
  adopt_orphans();
  catch_interrupts();
  const json::value job = parse_json(read_to_end(STDIN_FILENO));
  try {
    Keeper keeper(job);
    keeper.watch();
    keeper.end_tree(Milliseconds(integer_at(job, "grace_ms").value_or(0)));
    write_all(line_fd, keeper.report());
  } catch (const std::system_error& error) {
    write_all(line_fd, fmt::format("exit status 127\ncannot run {}: {}\n",
                                   strings_at(job, "argv").at(0), error.code().message()));
  }
  return 0;
}

} // namespace wfcore
