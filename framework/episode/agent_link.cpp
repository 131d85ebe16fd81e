#include "episode/agent_link.hpp"

#include "base/interrupt.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "plugin/host_services.hpp"

#include <poll.h>

namespace wfcore {
namespace {

/// Past this, the program prints faster than the plugin reads, and its output is cut off.
constexpr std::size_t max_unsent_bytes = std::size_t{16} << 20;

short wanted(bool in, bool out) {
  return static_cast<short>((in ? POLLIN : 0) | (out ? POLLOUT : 0));
}

} // namespace

template <auto Service>
wf_status AgentLink::lent(const wf_agent* self, wf_bytes request, wf_sink reply) {
  return guarded(reply, [&] {
    const auto& service = static_cast<AgentLink*>(self->context)->*Service;
    write_to(reply, dump(service(parse_json(valid_utf8(std::string(view(request)))))));
  });
}

AgentLink::AgentLink(Guest& guest, GuestProcess& process, bool by_stdio)
    : guest_(guest), process_(process), by_stdio_(by_stdio),
      handle_{sizeof(wf_agent),
              this,
              [](const wf_agent* self, int port, int* socket, wf_sink error) -> wf_status {
                return guarded(error, [&] {
                  *socket = static_cast<AgentLink*>(self->context)->connect(port).release();
                });
              },
              [](const wf_agent* self) {
                return static_cast<AgentLink*>(self->context)->model_asked() ? 1 : 0;
              },
              lent<&AgentLink::call>,
              lent<&AgentLink::verify>},
      input_open_(by_stdio) {
  if (by_stdio) {
    std::tie(stdio_, plugins_stdio_) = make_socket_pair();
    set_nonblocking(stdio_.get());
    process_.tap([this](std::string_view bytes) { unsent_ += stdio_ ? bytes : ""; });
  }
}

Fd AgentLink::connect(int port) {
  if (port == 0) {
    if (!plugins_stdio_) {
      throw Error::broken(R"(the standard streams can be had once, and only with drive = "stdio")");
    }
    return std::move(plugins_stdio_);
  }
  Fd socket = guest_.connect(port, alive_.read.get());
  if (!socket) {
    throw Error::refused(fmt::format("its program ended before it listened on port {}", port));
  }
  return socket;
}

void AgentLink::pass_input() {
  ReadBuffer buffer;
  process_.write_input(buffer.read(stdio_.get()));
  if (buffer.ended()) {
    input_open_ = false;
    process_.close_input();
  }
}

void AgentLink::pass_output() {
  const ssize_t count = ::send(stdio_.get(), unsent_.data(), unsent_.size(), MSG_NOSIGNAL);
  unsent_.erase(0, count > 0 ? static_cast<std::size_t>(count) : would_block() ? 0 : unsent_.npos);
}

void AgentLink::close_what_has_ended() {
  if (process_.ended()) {
    alive_.write.close();
  }
  if ((process_.ended() && unsent_.empty()) || unsent_.size() > max_unsent_bytes) {
    stdio_.close();
    unsent_.clear();
  }
}

bool AgentLink::carry(int done, Clock::time_point deadline, int wake) {
  // Input is taken only when the guest has room for it, so that neither side blocks the other.
  for (bool room = false; Clock::now() < deadline;) {
    close_what_has_ended();
    const bool ended = process_.ended();
    const bool takes_input = input_open_ && stdio_ && !ended;
    const short own = wanted(takes_input && room, !unsent_.empty());
    std::array<pollfd, 5> events{
        {{ended ? -1 : process_.fd(), wanted(true, takes_input && !room), 0},
         {own != 0 ? stdio_.get() : -1, own, 0},
         {done, POLLIN, 0},
         {wake, POLLIN, 0},
         {interrupt_fd(), POLLIN, 0}}};
    ::poll(events.data(), events.size(), poll_timeout(deadline));
    if (events[1].revents != 0 && !unsent_.empty()) {
      pass_output();
    }
    if ((events[1].revents & ~POLLOUT) != 0 && takes_input && std::exchange(room, false)) {
      pass_input();
    }
    room = room || (events[0].revents & POLLOUT) != 0;
    if ((events[0].revents & ~POLLOUT) != 0) {
      process_.read();
    }
    if (events[2].revents != 0 || events[3].revents != 0 || events[4].revents != 0) {
      return events[2].revents != 0;
    }
  }
  return false;
}

void AgentLink::cut() {
  alive_.write.close();
  stdio_.close();
}

} // namespace wfcore
