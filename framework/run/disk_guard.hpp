#pragma once

#include "run/storage/run_folder.hpp"

namespace wfcore {

/// For a result that is no pass. Throws Error::broken if a disk of the run is full, since that may
/// be the cause: the result is then not stored, and `--resume` runs it again. `full_folder` is one
/// that was full while the sandbox still took up room, if any was.
void stop_if_disk_is_full(const Result& result, const RunFolder& run, std::string full_folder);

} // namespace wfcore
