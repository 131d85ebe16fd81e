#include "exec.hpp"

#include "exit_notice.hpp"
#include "manifests.hpp"
#include "support/fd.hpp"

#include <poll.h>

#include <future>

namespace kubernetes {
namespace {

using wfcore::Pipe;
using wfcore::write_all;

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

/// Copies `errors` to `target` through `notice`, and returns the last bytes. It stops by `ended`
/// and not at the end of the file, since a login helper that kubectl started may keep the pipe
/// open.
std::string relay(const Pipe& errors, const Pipe& ended, int target, ExitNotice& notice) {
  std::string tail;
  wfcore::ReadBuffer buffer;
  std::array<pollfd, 2> events{{{errors.read.get(), POLLIN, 0}, {ended.read.get(), POLLIN, 0}}};
  while (TEMP_FAILURE_RETRY(::poll(events.data(), events.size(), -1)) > 0 &&
         // Asked again, for bytes that came between the two descriptors' turns.
         TEMP_FAILURE_RETRY(::poll(events.data(), 1, 0)) > 0) {
    const std::string_view bytes = buffer.read(errors.read.get());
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
  const Pipe errors = wfcore::make_pipe();
  const Pipe ended = wfcore::make_pipe();
  auto running = std::async(std::launch::async, [&] {
    std::packaged_task<int()> run([&] {
      return wf::run(client, {streams.in, streams.out, errors.write.get()}).code;
    });
    run();
    write_all(ended.write.get(), ".");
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
