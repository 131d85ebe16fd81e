#include "plugin/worker_side.hpp"

#include "plugin/fork_server.hpp"
#include "plugin/host_services.hpp"
#include "support/fd.hpp"
#include "support/files.hpp"
#include "support/interrupt.hpp"

#include <poll.h>

#include <mutex>
#include <thread>

namespace wfcore {
namespace {

int event_fd = -1;
std::mutex event_mutex;

/// Longer than any grace that a living parent gives.
constexpr auto orphan_limit = std::chrono::seconds(35);

/// A worker whose parent was killed has nobody to end it if a plugin hangs, and it would keep
/// `sweep` off its sandbox for ever.
void exit_if_cleanup_hangs() {
  pollfd interrupt{interrupt_fd(), POLLIN, 0};
  TEMP_FAILURE_RETRY(::poll(&interrupt, 1, -1));
  std::this_thread::sleep_for(orphan_limit);
  ::_exit(1);
}

} // namespace

void send_event(const json::object& event) {
  if (event_fd >= 0) {
    const std::string line = dump(event) + "\n";
    const std::lock_guard lock(event_mutex);
    write_all(event_fd, line);
  }
}

void serve_job(const std::function<json::value(const json::value& job)>& handler) {
  catch_interrupts();
  std::thread(exit_if_cleanup_hangs).detach();
  // What a plugin prints must not be taken for an event.
  event_fd = ::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
  ::dup2(STDERR_FILENO, STDOUT_FILENO);
  std::string error;
  const wf_status status = guarded(sink_into(error), [&handler] {
    send_event({{"reply", handler(parse_json(read_to_end(STDIN_FILENO)))}});
  });
  if (status != WF_OK) {
    send_event({{"error", parse_json(error)}, {"status", status}});
  }
  end_fork_server();
  static_cast<void>(std::fflush(nullptr));
  // No destructors: a plugin's thread may still be running.
  ::_exit(0);
}

} // namespace wfcore
