#pragma once

#include "features/report/overview.hpp"

namespace wfcore {

/// Writes a test case for each line of the run, and one in error for each of its gaps, in constant
/// memory. The file appears whole or not at all. Throws.
void write_junit(const Overview& run, const fs::path& file);

} // namespace wfcore
