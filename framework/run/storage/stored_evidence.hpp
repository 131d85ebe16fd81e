#pragma once

// A stored line may come from anywhere, so its `evidence` is checked before it is used as a path.

#include "base/files.hpp"
#include "domain/result.hpp"

namespace wfcore {

/// Nothing unless it is a folder inside `run`, with no link on the way.
std::optional<fs::path> evidence_folder(const fs::path& run, const Result& result);

/// The last `limit` bytes. Empty unless it is a plain file, not a link.
std::string file_end(const fs::path& file, std::size_t limit);

} // namespace wfcore
