#pragma once

// IPv4 by number only: a static program cannot rely on the image's name service.

#include "support/fd.hpp"

#include <string>

namespace wfcore {

struct Listener {
  Fd socket;
  int port = 0;
};

/// On a free port. These throw std::system_error.
Listener listen_on(const std::string& address);
Fd connect_to(const std::string& address, int port);

/// Empty on failure.
Fd accept_from(const Listener& listener);

} // namespace wfcore
