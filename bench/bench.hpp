#pragma once

#include "matrix/plan.hpp"

namespace wfcore::bench {

/// The seconds that an episode's harness takes on the host, with no sandbox, against endpoints that
/// are already up. Throws unless it makes the task's calls and succeeds.
double run_bare(const Planned& episode, const fs::path& scratch);

/// The seconds from start to exit of a `wfcore run` of the episodes that match `only`, one at a
/// time. Throws unless they pass.
double run_wfcore(const fs::path& matrix, const std::string& only, const fs::path& out);

/// Prints a `reference` episode's seconds against Podman's and Docker's own create, exec and
/// destroy. The two alternate, so that a change in the machine's load falls on both.
void compare_providers(int rounds, const fs::path& scratch);

double median(std::vector<double> values);

/// The peak resident megabytes of each of wfcore's own programs while `body` runs.
std::map<std::string, double> watch_memory(const std::function<void()>& body);

} // namespace wfcore::bench
