#pragma once

#include "features/drift/diff.hpp"

namespace wfcore {

/// What differs in two runs' versions, settings, constraints, matrices and observed tool names.
std::vector<Drift> drifts_between(const RunDigest& old, const RunDigest& now);

} // namespace wfcore
