#include "sandbox/network/gates.hpp"

#include "base/interrupt.hpp"
#include "base/text.hpp"
#include "sandbox/guest/gate_protocol.hpp"
#include "worker/keep_alive.hpp"

#include <poll.h>

namespace wfcore {
namespace {

constexpr std::size_t most_task_hosts = 64;
constexpr Milliseconds gate_start_limit = 120s;

struct StartingGate {
  Fd from;
  Fd to;
  std::future<std::string> ended; ///< With what it said.
};

StartingGate launch_gate(const std::shared_ptr<const Instance>& provider, json::object request) {
  Pipe in = make_pipe();
  Pipe out = make_pipe();
  std::packaged_task<std::string(Fd, Fd)> task(
      [provider, spec = std::move(request)](Fd input, Fd output) {
        const Fd errors = make_memory_file();
        const wf_streams streams{input.get(), output.get(), errors.get()};
        provider->call("gate", provider->library().provider.gate, spec, {.streams = &streams});
        ::lseek(errors.get(), 0, SEEK_SET);
        return read_to_end(errors.get());
      });
  StartingGate gate{std::move(out.read), std::move(in.write), task.get_future()};
  // Detached, because a call that never returns must not hold up the result.
  std::thread(std::move(task), std::move(in.read), std::move(out.write)).detach();
  return gate;
}

void await_gate(StartingGate& gate, Clock::time_point deadline) {
  std::array<pollfd, 2> events{{{gate.from.get(), POLLIN, 0}, {interrupt_fd(), POLLIN, 0}}};
  TEMP_FAILURE_RETRY(::poll(events.data(), events.size(), poll_timeout(deadline)));
  if (events[0].revents != 0 && read_short_line(gate.from.get()) == gate_greeting) {
    return;
  }
  const bool ended = gate.ended.wait_for(2s) == std::future_status::ready;
  throw Error::broken(
      "the task's network did not start: " +
          (ended ? last_words(gate.ended.get()) : "its gate did not answer in time"),
      "let this user's containers open /dev/net/tun, or run the task without its network");
}

} // namespace

Gates::Gates(const std::shared_ptr<const Instance>& provider, const std::string& sandbox,
             const TaskNetwork& network, const std::string& program)
    : router_(std::make_shared<Router>(
          network, [this](std::size_t host) { return links_.at(host)->open_stream(); })) {
  if (network.hosts.size() > most_task_hosts) {
    throw Error::broken(fmt::format("a task's network has at most {} hosts", most_task_hosts));
  }
  const KeepAlive waiting(gate_start_limit);
  const auto deadline = Clock::now() + gate_start_limit;
  std::vector<StartingGate> starting;
  for (const TaskHost& host : network.hosts) {
    const std::size_t index = names_.size();
    const Strings arguments{"gate", Router::address_of(index), Router::resolver()};
    starting.push_back(launch_gate(
        provider, {{"name", names_.emplace_back(fmt::format("{}.gate.{}", sandbox, index))},
                   {"hostname", host.names.empty() ? "" : host.names.front()},
                   {"program", program},
                   {"arguments", to_json(arguments)}}));
  }
  for (StartingGate& gate : starting) {
    await_gate(gate, deadline);
  }
  router_->enter_phase("start");
  for (StartingGate& gate : starting) {
    links_.push_back(std::make_unique<Guest>(
        std::move(gate.from), std::move(gate.to), [router = router_, host = links_.size()](Fd fd) {
          run_apart([router, host, stream = std::move(fd)] { router->serve(host, stream); });
        }));
  }
}

} // namespace wfcore
