#include "sandbox/guest/program/leftovers.hpp"

#include "support/fd.hpp"

#include <poll.h>

#include <csignal>

namespace wfcore {

void end_attached(ProcessTree& tree, pid_t root) {
  if (tree.root_status()) {
    return;
  }
  // Each is stopped first, so that none starts another or becomes an orphan meanwhile.
  std::set<pid_t> attached{root};
  ::kill(root, SIGSTOP);
  for (std::size_t known = 0; known < attached.size();) {
    known = attached.size();
    for (const ListedProcess& process : list_processes()) {
      if (attached.contains(process.parent) && attached.insert(process.id).second) {
        ::kill(process.id, SIGSTOP);
      }
    }
  }
  for (const pid_t process : attached) {
    ::kill(process, SIGKILL);
  }
  constexpr int most_ms = 5000;
  for (int waited = 0; waited < most_ms && tree.reap() && !tree.root_status(); ++waited) {
    ::poll(nullptr, 0, 1);
  }
}

void keep_leftovers(ProcessTree& tree, int stream, int child_events, std::array<int, 2> outputs) {
  // The worker ends only its half of the stream. All of it hangs up when the link does.
  std::array<pollfd, 4> events{{{stream, 0, 0},
                                {child_events, POLLIN, 0},
                                {outputs[0], POLLIN, 0},
                                {outputs[1], POLLIN, 0}}};
  for (ReadBuffer buffer; events[0].revents == 0 && tree.reap();) {
    ::poll(events.data(), events.size(), -1);
    for (pollfd& event : events) {
      if ((event.events & POLLIN) != 0 && event.revents != 0) {
        buffer.read(event.fd);
        event.fd = buffer.ended() ? -1 : event.fd;
      }
    }
  }
}

} // namespace wfcore
