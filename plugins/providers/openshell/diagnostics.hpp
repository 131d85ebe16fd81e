#pragma once

#include "cli.hpp"

namespace openshell {

/// The sandbox's phase and policy, the connections that it was denied, the rules that OpenShell
/// drafted for them, and the end of its log.
std::string diagnose(const Cli& cli, const std::string& name);

} // namespace openshell
