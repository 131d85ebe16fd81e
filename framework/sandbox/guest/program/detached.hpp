#pragma once

// The guest for an `exec` that cannot carry the link: it runs apart from the call that started it,
// and the host comes to it, by further calls or through a port.

#include "sandbox/guest/resumable.hpp"

#include <functional>

namespace wfcore {

/// Where the host finds a detached guest: at a Unix socket, or else on a port behind a secret.
struct Entrance {
  std::string path{};
  int port = 0;
  std::string secret{};
};

/// Runs `serve` on the link in a process of another session, and returns only there. The calling
/// process waits for that one and exits, since some sandboxes end whatever outlives a call.
void run_detached(const Entrance& entrance, const std::string& program,
                  const std::function<void(int link)>& serve);

/// Gives the guest at `path` the piece in `text`, and prints one of at most `most` bytes. It waits
/// up to `patience` for those, or until a later exchange takes its place.
void exchange(const std::string& path, std::chrono::milliseconds patience, std::size_t most,
              const std::string& text);

/// Ends the guest at `path`, and waits for that.
void dismiss(const std::string& path);

} // namespace wfcore
