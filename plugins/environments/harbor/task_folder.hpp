#pragma once

#include "system.hpp"

#include <set>

namespace harbor {

/// A task's folder, read and checked, with the matrix's settings applied.
struct TaskFolder {
  /// Throws Unrunnable, or Error::bad_input if it is broken.
  TaskFolder(fs::path folder, const Options& options);

  fs::path root;
  std::set<fs::path> ignored; ///< What .harborignore excludes.
  TaskConfig config;

  /// The folders that make up /tests for the step, the later over the earlier.
  std::vector<fs::path> tests_of(const Step& step) const;
  fs::path solution_of(const Step& step) const;
};

std::string instruction_of(const Step& step);

/// Fills in `${NAME}` and `${NAME:-default}` from the matrix, never from the host: a task is
/// someone else's file, and could name any key. Throws Unrunnable for one without a value.
wf::StringMap resolved(wf::StringMap variables, const Options& options);

/// The sandbox of a step's separate verifier.
System verifier_system(const TaskFolder& task, const Step& step, const Definition& verifier,
                       const Options& options);

/// The files and folders that make up the tasks in `folder`.
wf::Strings task_files(const fs::path& folder);

/// The task in `folder`, or those in its subfolders by name. Throws Error::bad_input for a broken
/// one; one that wfcore cannot run carries its skip. Each one's `data` is its folder.
std::vector<wf::Task> read_tasks(const fs::path& folder, const Options& options);

} // namespace harbor
