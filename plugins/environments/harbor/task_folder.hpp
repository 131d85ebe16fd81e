#pragma once

#include "files.hpp"

#include <wfcore/environment.hpp>

namespace harbor {

/// The matrix's settings; the manifest describes them.
struct Options {
  bool use_images;
  bool assume_offline;
  bool share_verifier;
  wf::StringMap variables;
};

/// The files and folders that make up the tasks in `folder`.
wf::Strings task_files(const fs::path& folder);

/// The task in `folder`, or those in its subfolders by name. Throws Error::bad_input for a broken
/// one; one that wfcore cannot run carries its skip.
std::vector<wf::Task> read_tasks(const fs::path& folder, const Options& options);

} // namespace harbor
