#pragma once

#include "kubectl.hpp"

namespace kubernetes {

/// Returns the command's exit code. Throws if it is kubectl that failed.
int exec_in_pod(const Kubectl& kubectl, const std::string& name, const wf::Command& command,
                const wf::Streams& streams);

} // namespace kubernetes
