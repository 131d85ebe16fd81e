#include "forward.hpp"

#include <regex>

namespace openshell {
namespace {

using namespace std::chrono_literals;

constexpr auto listen_limit = 60s;

/// The CLI forwards until it is signalled. This signals it when its input closes, as it does even
/// if wfcore is killed.
constexpr const char* while_input_is_open =
    R"(exec 3<&0; { read -r line <&3; kill 0; } >/dev/null 2>&1 & exec "$@" </dev/null 3<&-)";

std::string content_of(const wfcore::Fd& file) {
  std::string text(4096, '\0');
  text.resize(static_cast<std::size_t>(
      wfcore::checked(::pread(file.get(), text.data(), text.size(), 0), "pread")));
  return text;
}

} // namespace

Forward::Forward(const Cli& cli, const std::string& sandbox, int port) {
  wf::Command command = cli.command({"forward", "service", "--target-port=" + std::to_string(port),
                                     "--local=127.0.0.1:0", "--", sandbox});
  command.argv.insert(command.argv.begin(), {"/bin/sh", "-c", while_input_is_open, "sh"});
  // A file, since the CLI goes on logging when nobody reads.
  const auto said = std::make_shared<wfcore::Fd>(wfcore::make_memory_file());
  running_ = std::async(std::launch::async, [command, said, input = std::move(lifeline_.read)] {
    wf::run(command, {input.get(), said->get(), said->get()});
  });
  const std::regex notice(R"(Forwarding (127\.0\.0\.1:\d+) )");
  const auto deadline = std::chrono::steady_clock::now() + listen_limit;
  for (std::smatch found; address_.empty();) {
    const bool ended = running_.wait_for(10ms) == std::future_status::ready;
    const bool late = std::chrono::steady_clock::now() > deadline || wf::cancelled();
    const std::string text = content_of(*said);
    if (ended || late) {
      throw failure({.code = 1, .timed_out = !ended, .out = "", .err = text});
    }
    address_ = std::regex_search(text, found, notice) ? found.str(1) : "";
  }
}

} // namespace openshell
