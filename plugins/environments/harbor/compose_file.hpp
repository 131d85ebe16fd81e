#pragma once

// A task's docker-compose.yaml. Docker Compose reads it, and only the keys that cannot reach the
// host are passed on to the provider.

#include "options.hpp"

namespace harbor {

struct ComposeProject {
  wf::Json project;           ///< As `compose` in a task's setup.
  wf::Array hosts;            ///< As `network.hosts` there.
  std::int64_t memory_mb = 0; ///< The file's own limit for main.
  bool mounts_files = false;  ///< Of the task's folder.
};

/// `root` is the task's folder, outside which the file may name nothing. With `one_host`, services
/// that choose no network share main's address, as they do in Harbor if it restricts the network.
/// Throws Unrunnable, or Error::bad_input for a file that Compose refuses.
ComposeProject read_compose(const Definition& definition, const fs::path& root, bool one_host,
                            const Options& options);

} // namespace harbor
