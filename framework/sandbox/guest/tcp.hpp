#pragma once

// IPv4 by number only: a static program cannot rely on the image's name service.

#include "support/fd.hpp"

#include <string>

namespace wfcore {

struct Listener {
  Fd socket;
  int port = 0;
};

/// Port 0 is any free one. These throw std::system_error.
Listener listen_on(const std::string& address, int port = 0);
Fd connect_to(const std::string& address, int port);

/// A Unix socket for its owner alone. They change the working folder, so that `path` may be long.
Fd listen_at(const std::string& path);
Fd connect_at(const std::string& path);

Fd duplicate(const Fd& original);

/// Empty on failure.
Fd accept_from(const Listener& listener);

} // namespace wfcore
