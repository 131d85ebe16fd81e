#pragma once

#include "kubectl.hpp"

namespace kubernetes {

/// Throws Error::refused if `pod` can connect to a listener in `listener_pod` or to one on this
/// machine. A cluster accepts a NetworkPolicy even if nothing enforces it, so only trying tells.
/// `probe` is the host's wf-netprobe.
void require_closed_network(const Kubectl& kubectl, const std::string& probe,
                            const std::string& pod, const std::string& listener_pod);

} // namespace kubernetes
