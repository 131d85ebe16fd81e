#pragma once

#include "client.hpp"

#include <wfcore/provider.hpp>

#include <functional>

namespace container {

/// Gets the images of spec.compose, and has Docker Compose start its services behind their gates.
/// Returns when they are healthy. The caller removes what a failure leaves.
wf::SandboxInfo compose_up(const Client& client, const wf::SandboxSpec& spec,
                           const wf::Strings& build_options,
                           const std::function<double(double)>& usable_cpus);

/// The last lines of each of the sandbox's other services.
std::string service_logs(const Client& client, const std::string& sandbox);

} // namespace container
