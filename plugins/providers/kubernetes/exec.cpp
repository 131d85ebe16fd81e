#include "exec.hpp"

#include "exit_notice.hpp"
#include "manifests.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <future>
#include <system_error>

namespace kubernetes {
namespace {

constexpr std::size_t kept_bytes = 4096;
constexpr int kubectl_failed = 1;

/// `kubectl exec` has no options for variables or a folder. The shell gets them as arguments, never
/// as text to parse.
wf::Strings exec_arguments(const std::string& name, const wf::Command& command) {
  wf::Strings words{"exec", "--stdin", std::string("--container=") + container_name, name, "--"};
  words.insert(words.end(), {"sh", "-c", R"(cd -- "$1" && shift && exec env -- "$@")", "sh",
                             command.cwd.empty() ? "." : command.cwd});
  for (const auto& [variable, value] : command.env) {
    words.emplace_back(variable).append("=").append(value);
  }
  if (command.argv.at(0).find('=') != std::string::npos) {
    // env would take this program for one more variable.
    words.insert(words.end(), {"sh", "-c", R"(exec "$@")", "sh"});
  }
  words.insert(words.end(), command.argv.begin(), command.argv.end());
  return words;
}

void write_all(int target, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(::write(target, bytes.data(), bytes.size()));
    if (count < 0) {
      return;
    }
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
}

class Pipe {
public:
  Pipe() {
    if (::pipe2(ends_.data(), O_CLOEXEC) != 0) {
      throw std::system_error(errno, std::generic_category(), "pipe");
    }
  }
  Pipe(const Pipe&) = delete;
  Pipe& operator=(const Pipe&) = delete;
  ~Pipe() {
    ::close(ends_[0]);
    ::close(ends_[1]);
  }

  int read_end() const { return ends_[0]; }
  int write_end() const { return ends_[1]; }

private:
  std::array<int, 2> ends_{};
};

/// Copies `errors` to `target` through `notice`, and returns the last bytes. It stops by `ended`
/// and not at the end of the file, since a login helper that kubectl started may keep the pipe
/// open.
std::string relay(const Pipe& errors, const Pipe& ended, int target, ExitNotice& notice) {
  std::string tail;
  std::string buffer(65536, '\0');
  std::array<pollfd, 2> events{{{errors.read_end(), POLLIN, 0}, {ended.read_end(), POLLIN, 0}}};
  while (TEMP_FAILURE_RETRY(::poll(events.data(), events.size(), -1)) > 0 &&
         // Asked again, for bytes that came between the two descriptors' turns.
         TEMP_FAILURE_RETRY(::poll(events.data(), 1, 0)) > 0) {
    const ssize_t count = ::read(errors.read_end(), buffer.data(), buffer.size());
    const std::string_view bytes(buffer.data(), count > 0 ? static_cast<std::size_t>(count) : 0);
    write_all(target, notice.pass(bytes));
    tail += bytes;
    tail.erase(0, tail.size() - std::min(tail.size(), kept_bytes));
  }
  return tail;
}

} // namespace

int exec_in_pod(const Kubectl& kubectl, const std::string& name, const wf::Command& command,
                const wf::Streams& streams) {
  const wf::Command client = kubectl.command(exec_arguments(name, command));
  const Pipe errors;
  const Pipe ended;
  auto running = std::async(std::launch::async, [&] {
    std::packaged_task<int()> run([&] {
      return wf::run(client, {streams.in, streams.out, errors.write_end()}).code;
    });
    run();
    write_all(ended.write_end(), ".");
    return run.get_future().get();
  });
  ExitNotice notice;
  const wf::Strings last_lines = lines_of(relay(errors, ended, streams.err, notice));
  const int code = running.get();
  if (notice.reports(code)) {
    return code;
  }
  write_all(streams.err, notice.held());
  if (code == kubectl_failed) {
    throw kubectl.failure(last_lines.empty() ? "kubectl exec failed" : last_lines.back());
  }
  return code;
}

} // namespace kubernetes
