#pragma once

// What `--resume` may take from a stored run, and what it must find unchanged.

#include "base/files.hpp"
#include "run/inputs/inputs.hpp"

namespace wfcore {

/// Whether a resume keeps this line. Skipped episodes and the host's errors run again, because
/// their cause may be fixed.
bool outlasts_resume(const Result& result);

/// Throws Error::bad_input, naming what changed, unless the run in `folder` is the one that `now`
/// describes.
void require_same_run(const fs::path& folder, const json::value& now);
/// The same, and also if an input file has changed. A run without results may get another plan, as
/// when its environment was unusable.
void require_resumable(const fs::path& folder, const json::value& now, const Inputs& inputs);

/// The record of a run that has results, with what depends on which plugins are usable `now`.
json::object resumed_record(const json::value& old, const json::value& now);

} // namespace wfcore
