#pragma once

// Telling a full disk from a broken workflow. A program in a sandbox meets it as any failure, so
// the disks are asked.

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/json.hpp"

#include <vector>

namespace wfcore {

/// Whether the disk that holds `folder`, or would hold it, has less than 1 MiB or 16 files left.
bool disk_is_full(const fs::path& folder);

/// The first folder on a full disk, of those where a provider may keep a sandbox's files: the
/// folders that its settings name, and TMPDIR. Empty if all have room.
std::string full_sandbox_folder(const json::object& provider_settings);

/// Ends the run in `run_folder`, and says how to go on.
Error full_disk_error(const std::string& what, const fs::path& run_folder);

} // namespace wfcore
