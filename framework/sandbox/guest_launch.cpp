#include "sandbox/guest_launch.hpp"

#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "base/random.hpp"
#include "base/text.hpp"
#include "sandbox/guest/frame.hpp"
#include "sandbox/provider_calls.hpp"

#include <poll.h>
#include <sys/utsname.h>

namespace wfcore {
namespace {

constexpr std::size_t max_bytes_before_greeting = 65536;
constexpr std::size_t max_callers = 16;

Fd duplicate(const Fd& original) {
  return Fd(checked(::fcntl(original.get(), F_DUPFD_CLOEXEC, 3), "dup"));
}

} // namespace

GuestLaunch::GuestLaunch(std::shared_ptr<const Instance> provider, const std::string& sandbox,
                         const std::string& program, const DialRoute* route)
    : route_(route) {
  Pipe in = make_pipe();
  Fd out = duplicate(messages_.input());
  Strings argv{program, "serve"};
  if (route != nullptr) {
    argv = {program, "dial", route->host, std::to_string(route->listener.port)};
    secret_ = random_hex(32);
    write_all(in.write.get(), secret_);
  } else {
    Pipe link = make_pipe();
    out = std::move(link.write);
    callers_.push_back({std::move(link.read)});
    to_guest_ = std::move(in.write);
  }
  in.write.close();
  Pipe ended = make_pipe();
  ended_ = std::move(ended.read);

  // Detached, because an `exec` that never returns must not hold up the result.
  std::packaged_task<int(Fd, Fd, Fd, Fd)> task(
      [provider = std::move(provider), sandbox, argv](Fd input, Fd output, Fd errors, Fd) {
        return exec_on(*provider, sandbox, {argv}, {input.get(), output.get(), errors.get()});
      });
  exec_ = task.get_future();
  std::thread(std::move(task), std::move(in.read), std::move(out), duplicate(messages_.input()),
              std::move(ended.write))
      .detach();
}

/// The guest says nothing more until it is asked, so no read can take bytes past its greeting.
/// Lines before it, such as a login shell's, are passed over.
std::optional<int> GuestLaunch::read_greeting(Caller& caller) const {
  ReadBuffer buffer;
  caller.line += buffer.read(caller.socket.get());
  const std::size_t start = caller.line.find(guest_greeting);
  if (start != std::string::npos && caller.line.ends_with('\n')) {
    const std::string_view rest =
        trim(std::string_view(caller.line).substr(start + guest_greeting.size()));
    const std::size_t space = std::min(rest.find(' '), rest.size());
    if (same_secret(trim(rest.substr(space)), secret_)) {
      return static_cast<int>(parse_count(rest.substr(0, space)));
    }
    caller.socket.close();
  }
  if (buffer.ended() || caller.line.size() > max_bytes_before_greeting) {
    write_all(messages_.input().get(), route_ == nullptr ? std::exchange(caller.line, "") : "");
    caller.socket.close();
  }
  return std::nullopt;
}

GuestLaunch::Link GuestLaunch::await_greeting(Clock::time_point deadline) {
  while (Clock::now() < deadline && interrupted() == 0) {
    std::vector<pollfd> events{{ended_.get(), POLLIN, 0},
                               {route_ != nullptr ? route_->listener.socket.get() : -1, POLLIN, 0},
                               {interrupt_fd(), POLLIN, 0}};
    const std::size_t first_caller = events.size();
    for (const Caller& caller : callers_) {
      events.push_back({caller.socket.get(), POLLIN, 0});
    }
    ::poll(events.data(), events.size(), poll_timeout(deadline));
    for (std::size_t index = 0; index < callers_.size(); ++index) {
      Caller& caller = callers_[index];
      const auto port =
          events[first_caller + index].revents != 0 ? read_greeting(caller) : std::nullopt;
      if (port) {
        Fd out = route_ != nullptr ? duplicate(caller.socket) : std::move(to_guest_);
        return {std::move(caller.socket), std::move(out), *port};
      }
    }
    if (events[0].revents != 0) {
      fail(fmt::format("ended with exit status {}", exec_.get()));
    }
    std::erase_if(callers_, [](const Caller& caller) { return !caller.socket; });
    if (events[1].revents != 0) {
      if (callers_.size() >= max_callers) {
        callers_.erase(callers_.begin());
      }
      callers_.push_back({accept_from(route_->listener)});
    }
  }
  fail("did not answer in time");
}

void GuestLaunch::fail(std::string_view what) {
  if (route_ == nullptr && !callers_.empty()) {
    write_all(messages_.input().get(), callers_.front().line);
  }
  const std::string said = last_words(last_output());
  const std::string outcome =
      fmt::format("wfcore's guest helper {}{}{}", what, said.empty() ? "" : ": ", said);
  if (contains(said, "xec format error")) {
    utsname host{};
    ::uname(&host);
    throw Error::refused(
        fmt::format("the sandbox cannot run programs for {}, the guest helper's architecture; {}",
                    host.machine, outcome),
        fmt::format("use an image and machines for {}, or run wfcore on the sandbox's architecture",
                    host.machine));
  }
  if (contains(said, guest_without_loopback)) {
    throw Error::refused("the sandbox cannot reach the episode's endpoints; " + outcome,
                         "bring the sandbox's loopback interface up, and allow connections on it");
  }
  if (route_ != nullptr) {
    throw Error::refused(fmt::format("the sandbox cannot reach the host at {}:{}; {}", route_->host,
                                     route_->listener.port, outcome),
                         "let the sandbox connect to the address that the provider's route names");
  }
  throw Error::refused("the sandbox cannot reach the host over the streams of exec; " + outcome,
                       "make the provider's exec stream its input and output, or give it a route");
}

bool GuestLaunch::ended_by(Clock::time_point deadline) const {
  pollfd event{ended_.get(), POLLIN, 0};
  return TEMP_FAILURE_RETRY(::poll(&event, 1, poll_timeout(deadline))) > 0;
}

} // namespace wfcore
