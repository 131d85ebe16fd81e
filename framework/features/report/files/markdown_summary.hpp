#pragma once

#include "features/report/overview.hpp"

namespace wfcore {

/// The content of summary.md: under 1 MiB, which is the most that GitHub shows on a job's page.
std::string markdown_summary(const Overview& run);

/// The content of capabilities.md; empty if the run checked no harness.
std::string markdown_capabilities(const Overview& run);

} // namespace wfcore
