#pragma once

// Reads a file or folder of records: wfcore's own lines here, and any other format by its reader.

#include "base/files.hpp"
#include "domain/record.hpp"

namespace wfcore {

/// Whether the file's first line is one of wfcore's own.
bool has_own_records(const fs::path& path);

struct ReadRecords {
  std::optional<std::vector<Record>> records{}; ///< Nothing if no reader knows the format.
  Strings formats{};                            ///< Those of the readers that were asked.
};

/// Asks each reader in these folders. `since` is as at wf_reader_api. Throws Error::bad_input for
/// records that are damaged.
ReadRecords read_by_plugin(const fs::path& path, const std::vector<fs::path>& plugin_folders,
                           double since = 0);

struct ReadJob {
  static constexpr const char* job_name = "read";
  fs::path reader;
  fs::path path;
  double since = 0;
};
BOOST_DESCRIBE_STRUCT(ReadJob, (), (reader, path, since))

/// The worker's end. It has no `records` if the format is another.
json::value serve_read(const ReadJob& job);

} // namespace wfcore
