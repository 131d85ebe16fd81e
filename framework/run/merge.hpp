#pragma once

#include "base/files.hpp"

#include <vector>

namespace wfcore {

/// Copies shards into one ordinary run, with their evidence, and works out parity and rates across
/// them. Its run.json names the shards that are missing or unfinished. Each of `folders` is a
/// shard, or holds shards, or holds nothing since its shard never began. Returns the new folder,
/// which without `out` is a fresh one under out/; write_reports() gives it its reports.
/// Throws Error::bad_input, before it writes anything, for shards of different runs or one given
/// twice.
fs::path merge_runs(const std::vector<fs::path>& folders, const std::optional<fs::path>& out);

} // namespace wfcore
