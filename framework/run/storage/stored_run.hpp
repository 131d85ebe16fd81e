#pragma once

// Reads the folder that a run wrote. Each function throws Error::bad_input with the file and cause.

#include "base/files.hpp"
#include "domain/result.hpp"
#include "domain/run_record.hpp"

#include <functional>

namespace wfcore {

/// The whole of run.json, for comparing or copying it.
json::value read_run_record(const fs::path& folder);
RunRecord read_run(const fs::path& folder);

/// Fills in the plugins whose release `record` lacks, because they were unusable then or there.
void add_releases(json::object& record, const json::value& other);

/// Gives each line of results.jsonl in order, in constant memory. A last line that a kill left
/// unfinished is passed over.
void for_each_result(const fs::path& folder, const std::function<void(const Result&)>& take);

/// The run under out/ that was started last.
fs::path newest_run();

} // namespace wfcore
