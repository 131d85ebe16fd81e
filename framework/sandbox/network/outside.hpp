#pragma once

// The worker's own connections on behalf of a sandbox. They never go to this machine.

#include "base/json.hpp"
#include "support/fd.hpp"

namespace wfcore {

/// Whether an IPv4 address is this machine's own, link-local, a cloud's metadata service, on one of
/// its bridges for containers and virtual machines, or no single host's.
bool belongs_to_host(const std::string& address);

/// The name's IPv4 addresses, without those.
Strings outside_addresses(const std::string& name);

/// A blocking socket to the first of them that answers. Empty if none does.
Fd dial_outside(const Strings& addresses, int port);

} // namespace wfcore
