#pragma once

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

namespace wfcore {

/// The processors that this process may use.
inline std::size_t core_count() {
  cpu_set_t cores;
  return ::sched_getaffinity(0, sizeof cores, &cores) == 0 ? std::max(CPU_COUNT(&cores), 1) : 1;
}

/// Calls `body(0)` to `body(count - 1)` on at most `threads` threads. If any throws, one of the
/// exceptions is thrown here once all threads have ended.
template <class Body>
void for_each_index(std::size_t count, std::size_t threads, const Body& body) {
  std::atomic<std::size_t> next = 0;
  std::vector<std::future<void>> running;
  running.reserve(std::min(count, threads));
  for (std::size_t thread = 0; thread < std::min(count, threads); ++thread) {
    running.push_back(std::async(std::launch::async, [&] {
      for (std::size_t index = next++; index < count; index = next++) {
        body(index);
      }
    }));
  }
  for (auto& thread : running) {
    thread.get();
  }
}

} // namespace wfcore
