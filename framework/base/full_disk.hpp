#pragma once

// A full disk is the host's fault, not the workflow's. A sandboxed program that meets one fails in
// any way, so wfcore checks the free space itself.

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

/// The error that stops the run in `run_folder`. Its fix says how to resume.
Error full_disk_error(const std::string& what, const fs::path& run_folder);

} // namespace wfcore
