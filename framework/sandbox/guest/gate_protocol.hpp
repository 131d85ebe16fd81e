#pragma once

// What a gate and the worker say to each other. Each stream begins with one line.
//
//   from the gate     "name NAME"         "+ADDRESS ADDRESS..." or "-", and the stream ends
//                     "tcp ADDRESS PORT"  "+" and then the connection's bytes, or "-"
//   from the worker   "PORT"              the same, for a connection to the gate's own address

#include "support/fd.hpp"

#include <thread>

namespace wfcore {

/// The gate's first output, once its network is up.
inline constexpr std::string_view gate_greeting = "wfcore-gate-1";

/// Without its line break, and without reading past that. Empty if it is long or cut off.
inline std::string read_short_line(int stream) {
  constexpr std::size_t longest = 1024;
  std::string line;
  for (char letter = 0;
       line.size() < longest && TEMP_FAILURE_RETRY(::read(stream, &letter, 1)) == 1;) {
    if (letter == '\n') {
      return line;
    }
    line += letter;
  }
  return "";
}

/// Carries bytes both ways between two sockets, until both directions have ended.
inline void join_sockets(int left, int right) {
  const auto copy = [](int from, int to) {
    for (ReadBuffer buffer; !buffer.ended() && write_all(to, buffer.read(from));) {
    }
    ::shutdown(to, SHUT_WR);
  };
  const std::jthread other_way(copy, left, right);
  copy(right, left);
}

/// Runs `work` on a thread of its own. If it throws or no thread can start, only that work is lost.
template <class Work>
void run_apart(Work work) noexcept {
  try {
    std::thread([own = std::move(work)]() mutable {
      try {
        own();
      } catch (const std::exception& error) {
        write_all(STDERR_FILENO, "network: " + std::string(error.what()) + "\n");
      }
    }).detach();
  } catch (const std::exception&) {
    write_all(STDERR_FILENO, "network: cannot start a thread\n");
  }
}

} // namespace wfcore
