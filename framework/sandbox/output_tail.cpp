#include "sandbox/output_tail.hpp"

#include <poll.h>

namespace wfcore {

OutputTail::OutputTail() {
  set_nonblocking(pipe_.read.get());
  reader_ = std::thread([this] {
    std::array<pollfd, 2> events{{{pipe_.read.get(), POLLIN, 0}, {stop_.read.get(), POLLIN, 0}}};
    while (TEMP_FAILURE_RETRY(::poll(events.data(), events.size(), -1)) > 0 &&
           events[1].revents == 0) {
      take_waiting();
    }
  });
}

OutputTail::~OutputTail() {
  write_all(stop_.write.get(), "!");
  reader_.join();
}

/// One read empties a pipe of the usual size.
void OutputTail::take_waiting() const {
  const std::lock_guard lock(mutex_);
  text_ += ReadBuffer().read(pipe_.read.get());
  text_.erase(0, text_.size() - std::min(text_.size(), kept_bytes));
}

std::string OutputTail::text() const {
  take_waiting();
  const std::lock_guard lock(mutex_);
  return text_;
}

} // namespace wfcore
