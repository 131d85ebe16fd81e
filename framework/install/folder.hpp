#pragma once

// A package that is a folder of the user's.

#include "install/runtime.hpp"

namespace wfcore {

/// The runtime of a "folder" package. Nothing if the folder or its program is missing.
std::optional<Runtime> folder_runtime(const Package& package);

/// Points `runtime` at a snapshot of its folder that lacks the `hidden` paths, special files, and
/// links that lead outside. A folder with none of those is used where it lies. Returns the links
/// that were left out. The snapshot is kept while this process lives.
Strings leave_out_of_folder(Runtime& runtime, const Strings& hidden);

/// Removes this machine's snapshots that no process uses. `prefix` narrows that to one folder's.
void remove_unused_snapshots(const std::string& prefix = "");

} // namespace wfcore
