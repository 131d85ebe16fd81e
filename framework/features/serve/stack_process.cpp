#include "features/serve/stack_process.hpp"

#include "base/interrupt.hpp"
#include "base/text.hpp"
#include "support/fd.hpp"

#include <wfcore/spelling.hpp>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/replace.hpp>

#include <poll.h>

#include <future>
#include <regex>

namespace wfcore {
namespace {

constexpr Milliseconds stop_grace = 10s;
constexpr std::size_t kept_output_bytes = std::size_t{64} << 10;

/// Other braces are the program's own, as in JSON or a shell's ${NAME}.
void refuse_misspelt_placeholders(const std::string& word, const StringMap& values) {
  static const std::regex placeholder(R"((?:^|[^$])\{([A-Za-z_-]{4,30})\})");
  for (std::sregex_iterator found(word.begin(), word.end(), placeholder), end; found != end;
       ++found) {
    const std::string name = (*found)[1];
    for (const auto& [known, value] : values) {
      if (!values.contains(name) && known.size() > 5 && wf::edit_distance(name, known) <= 1) {
        throw Error::bad_input(
            fmt::format("{{{}}} is no placeholder; did you mean {{{}}}?", name, known));
      }
    }
  }
}

/// One of the program's output streams, on its way to wfcore's own.
struct OutputRelay {
  int target;
  Pipe pipe = make_pipe();
  Output kept{kept_output_bytes};

  /// Returns whether there was anything.
  bool pass_on() {
    ReadBuffer buffer;
    const std::string_view bytes = buffer.read(pipe.read.get());
    kept.append(bytes);
    write_all(target, bytes);
    return !bytes.empty();
  }
};

} // namespace

Command stack_command(const Strings& argv, const StringMap& values) {
  Command command{argv};
  for (std::string& word : command.argv) {
    refuse_misspelt_placeholders(word, values);
  }
  for (const auto& [name, value] : values) {
    command.env["WF_" + boost::to_upper_copy(name)] = value;
    for (std::string& word : command.argv) {
      boost::replace_all(word, "{" + name + "}", value);
    }
  }
  if (!find_program(command.argv.front())) {
    throw Error::bad_input(
        fmt::format("cannot run {}: there is no such program", excerpt(command.argv.front())));
  }
  return command;
}

HarnessEnd run_stack(const Command& command, Milliseconds idle_limit,
                     const std::function<Clock::time_point()>& last_request) {
  const auto began = Clock::now();
  std::array relays{OutputRelay{STDOUT_FILENO}, OutputRelay{STDERR_FILENO}};
  // It has a process group of its own, and so would be stopped if it read from a terminal.
  const Fd nothing(::open("/dev/null", O_RDONLY | O_CLOEXEC));
  const wf_streams streams{::isatty(STDIN_FILENO) != 0 ? nothing.get() : STDIN_FILENO,
                           relays[0].pipe.write.get(), relays[1].pipe.write.get()};
  Pipe ended = make_pipe();
  auto running = std::async(std::launch::async, [&] {
    const Fd open_until_end = std::move(ended.write);
    return run_process(command, {.streams = streams, .interrupt_grace = stop_grace});
  });
  std::array<pollfd, 3> watched{{{relays[0].pipe.read.get(), POLLIN, 0},
                                 {relays[1].pipe.read.get(), POLLIN, 0},
                                 {ended.read.get(), POLLIN, 0}}};
  for (const OutputRelay& relay : relays) {
    set_nonblocking(relay.pipe.read.get());
  }
  HarnessEnd end;
  // A process that it leaves behind may write for ever, but a pipe holds only a few reads.
  for (int reads_after_end = 4; reads_after_end > 0;) {
    constexpr int idle_check_ms = 250;
    ::poll(watched.data(), watched.size(), idle_check_ms);
    reads_after_end -= watched[2].revents != 0 ? 1 : 0;
    std::ranges::for_each(relays, &OutputRelay::pass_on);
    if (watched[2].revents == 0 && interrupted() == 0 &&
        Clock::now() > std::max(began, last_request()) + idle_limit) {
      end.cause = HarnessEnd::Cause::deadline;
      raise_interrupt();
    }
  }
  end.finished = running.get();
  if (end.cause == HarnessEnd::Cause::deadline) {
    clear_interrupt();
  }
  end.finished.out = std::move(relays[0].kept);
  end.finished.err = std::move(relays[1].kept);
  end.failure = end.finished.code != 0 ? std::optional(end.finished.ending()) : std::nullopt;
  end.seconds = seconds_since(began);
  return end;
}

} // namespace wfcore
