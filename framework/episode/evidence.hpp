#pragma once

#include "judge/observations.hpp"

namespace wfcore {

/// The files of an evidence folder, by name, for what was observed.
StringMap evidence_files(const Observations& seen);

} // namespace wfcore
