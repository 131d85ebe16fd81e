#pragma once

#include "kubectl.hpp"

#include <wfcore/provider.hpp>

namespace kubernetes {

/// Waits until the pod's container runs. Throws as soon as its status shows that it will not.
void await_running(const Kubectl& kubectl, const std::string& name, const wf::SandboxSpec& spec,
                   const wf::Json& settings);

} // namespace kubernetes
