#pragma once

// What `--resume` may take from a stored run, and what it must find unchanged.

#include "base/files.hpp"
#include "domain/result.hpp"

namespace wfcore {

/// The plan's skips do not, since their cause may have been mended.
bool outlasts_resume(const Result& result);

/// Throws Error::bad_input, naming what changed, unless the run in `folder` is the one that `now`
/// describes.
void require_same_run(const fs::path& folder, const json::value& now);
/// The same, but a run without results may get another plan, as when its environment was unusable.
void require_resumable(const fs::path& folder, const json::value& now);

/// The record of a run that has results, with what depends on which plugins are usable `now`.
json::object resumed_record(const json::value& old, const json::value& now);

} // namespace wfcore
