#include "sandbox/guest/program/leftovers.hpp"
#include "sandbox/guest/program/services.hpp"
#include "support/process_tree.hpp"

#include <poll.h>
#include <spawn.h>
#include <sys/signalfd.h>

#include <csignal>
#include <cstdlib>

namespace wfcore {
namespace {

/// The fields of an `exited` frame: the exit code, the signal, the orphans killed, and 1 if a
/// process survived.
std::vector<std::string> end_and_report(ProcessTree& tree, bool adopts) {
  const std::size_t adopted = tree.kill_all();
  const MarkedEnding marked = adopts ? MarkedEnding() : kill_marked();
  const std::size_t orphans = adopted + marked.killed;
  const bool survived = tree.reap() || marked.survivors;
  const int status = tree.root_status().value_or(SIGKILL);
  return {std::to_string(exit_code_of(status)), std::to_string(signal_of(status)),
          std::to_string(orphans), survived ? "1" : "0"};
}

/// The same for a command whose detached processes stay.
std::vector<std::string> leave_and_report(ProcessTree& tree, pid_t root) {
  end_attached(tree, root);
  const int status = tree.root_status().value_or(SIGKILL);
  return {std::to_string(exit_code_of(status)), std::to_string(signal_of(status)), "0",
          tree.root_status() ? "0" : "1"};
}

pid_t start(std::vector<std::string> fields, int in, int out, int err) {
  const std::size_t first_variable = 2 + parse_count(fields[1]);
  std::vector<char*> argv;
  ::clearenv();
  for (std::size_t index = 2; index < fields.size(); ++index) {
    if (index < first_variable) {
      argv.push_back(fields[index].data());
    } else {
      // Our own variables, since posix_spawnp searches our PATH.
      ::putenv(fields[index].data());
    }
  }
  argv.push_back(nullptr);
  checked(::chdir(fields[0].c_str()), fields[0].c_str());

  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, in, 0);
  ::posix_spawn_file_actions_adddup2(&actions, out, 1);
  ::posix_spawn_file_actions_adddup2(&actions, err, 2);
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  sigset_t signals;
  ::sigemptyset(&signals);
  ::posix_spawnattr_setsigmask(&attributes, &signals);
  ::sigfillset(&signals);
  ::posix_spawnattr_setsigdefault(&attributes, &signals);
  ::posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  pid_t child = 0;
  std::array<char*, 1> none{};
  const int failure = ::posix_spawnp(&child, argv[0], &actions, &attributes, argv.data(),
                                     environ != nullptr ? environ : none.data());
  ::clearenv();
  if (failure != 0) {
    throw std::system_error(failure, std::generic_category(), "cannot run " + fields[2]);
  }
  return child;
}

/// Whether orphans come to this process. If not, they can be found by a mark.
bool keep_hold_of_orphans() {
  try {
    adopt_orphans();
    return true;
  } catch (const std::system_error&) {
    if (!mark_descendants()) {
      throw std::runtime_error(
          "the sandbox allows neither prctl(PR_SET_CHILD_SUBREAPER) nor "
          "prlimit(RLIMIT_RSS), and one is needed to end a command's processes");
    }
    return false;
  }
}

Fd watch_children() {
  sigset_t signals;
  ::sigemptyset(&signals);
  ::sigaddset(&signals, SIGCHLD);
  ::sigprocmask(SIG_BLOCK, &signals, nullptr);
  return Fd(checked(::signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK), "signalfd"));
}

/// Whether there was anything to pass on.
bool forward(Fd& pipe, FrameType type, FrameStream& stream) {
  ReadBuffer buffer;
  const std::string_view bytes = buffer.read(pipe.get());
  if (buffer.ended()) {
    pipe.close();
  }
  return !bytes.empty() && stream.send(type, bytes);
}

/// A command's standard input, which may still be arriving while it runs.
class Input {
public:
  explicit Input(Fd pipe) : pipe_(std::move(pipe)) { set_nonblocking(pipe_.get()); }

  /// The descriptor to poll, if there is anything to write.
  int waiting() const { return sent_ < bytes_.size() ? pipe_.get() : -1; }

  void take(FrameStream& stream) {
    while (const auto frame = stream.buffered()) {
      bytes_ += pipe_ ? frame->payload : "";
      complete_ = complete_ || frame->type == FrameType::end;
    }
    settle();
  }

  void feed() {
    const ssize_t count = ::write(pipe_.get(), &bytes_[sent_], bytes_.size() - sent_);
    sent_ += count > 0 ? static_cast<std::size_t>(count) : 0;
    if (count < 0 && !would_block()) {
      pipe_.close();
    }
    settle();
  }

private:
  void settle() {
    if (sent_ == bytes_.size()) {
      bytes_.clear();
      sent_ = 0;
      if (complete_) {
        pipe_.close();
      }
    }
  }

  Fd pipe_;
  std::string bytes_;
  std::size_t sent_ = 0;
  bool complete_ = false;
};

} // namespace

void supervise(FrameStream& stream, const Frame& request) {
  const bool adopts = keep_hold_of_orphans();
  const Fd child_events = watch_children();
  Pipe in = make_pipe();
  Pipe out = make_pipe();
  Pipe err = make_pipe();
  const pid_t root =
      start(unpack_fields(request.payload, 3), in.read.get(), out.write.get(), err.write.get());
  ProcessTree tree(root);
  for (Fd* childs_end : {&in.read, &out.write, &err.write}) {
    childs_end->close();
  }
  for (const Fd* own_end : {&out.read, &err.read}) {
    set_nonblocking(own_end->get());
  }

  Input input(std::move(in.write));
  for (bool wanted = true; wanted && !tree.root_status();) {
    input.take(stream);
    std::array<pollfd, 5> events{{{stream.fd(), POLLIN, 0},
                                  {child_events.get(), POLLIN, 0},
                                  {input.waiting(), POLLOUT, 0},
                                  {out.read.get(), POLLIN, 0},
                                  {err.read.get(), POLLIN, 0}}};
    ::poll(events.data(), events.size(), -1);
    wanted = events[0].revents == 0 || stream.fill();
    if (events[1].revents != 0) {
      ReadBuffer().read(child_events.get());
      tree.reap();
    }
    if (events[2].revents != 0) {
      input.feed();
    }
    forward(out.read, FrameType::out, stream);
    forward(err.read, FrameType::err, stream);
  }

  const bool leaves = request.type == FrameType::run_and_leave;
  const auto report = leaves ? leave_and_report(tree, root) : end_and_report(tree, adopts);
  // Bounded, in case a process that could not be ended keeps writing. A pipe holds 1 MiB at most.
  for (int reads = 0; reads < 16; ++reads) {
    const bool more_out = forward(out.read, FrameType::out, stream);
    if (!forward(err.read, FrameType::err, stream) && !more_out) {
      break;
    }
  }
  stream.send(FrameType::exited, pack_fields(report));
  if (leaves) {
    input = Input(Fd());
    keep_leftovers(tree, stream.fd(), child_events.get(), {out.read.get(), err.read.get()});
    end_and_report(tree, adopts);
  }
}

} // namespace wfcore
