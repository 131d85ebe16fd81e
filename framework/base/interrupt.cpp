#include "base/interrupt.hpp"

#include "support/fd.hpp"

#include <sys/eventfd.h>

#include <atomic>
#include <csignal>

namespace wfcore {
namespace {

std::atomic<int> caught{0};
std::atomic<unsigned> limit_seconds{0};

void note_signal(int number) {
  const int saved = errno;
  int none = 0;
  if (caught.compare_exchange_strong(none, number)) {
    ::alarm(limit_seconds);
  }
  ::eventfd_write(interrupt_fd(), 1);
  errno = saved;
}

} // namespace

void catch_interrupts(std::chrono::seconds limit) {
  limit_seconds = static_cast<unsigned>(limit.count());
  interrupt_fd();
  struct sigaction action {};
  action.sa_handler = note_signal;
  action.sa_flags = SA_RESTART;
  ::sigaction(SIGINT, &action, nullptr);
  ::sigaction(SIGTERM, &action, nullptr);
  struct sigaction hangup {};
  ::sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) { // as under nohup
    ::sigaction(SIGHUP, &action, nullptr);
  }
  action.sa_handler = SIG_DFL;
  ::sigaction(SIGALRM, &action, nullptr);
  action.sa_handler = SIG_IGN;
  ::sigaction(SIGPIPE, &action, nullptr);
}

int interrupted() {
  return caught;
}

int interrupt_fd() {
  static const int descriptor = checked(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "eventfd");
  return descriptor;
}

void raise_interrupt() {
  note_signal(SIGTERM);
}

void clear_interrupt() {
  eventfd_t drained = 0;
  ::eventfd_read(interrupt_fd(), &drained);
  caught = 0;
}

} // namespace wfcore
