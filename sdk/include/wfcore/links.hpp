#pragma once

// Finding the links that lead out of a folder which came from someone else.

#include <wfcore/error.hpp>

#include <filesystem>
#include <set>

namespace wf {

/// Whether `path` is `folder` or lies under it. Compares the names only.
inline bool lies_in(const std::filesystem::path& path, const std::filesystem::path& folder) {
  const std::filesystem::path relative = path.lexically_relative(folder);
  return !relative.empty() && *relative.begin() != "..";
}

/// The real path that a symbolic link leads to, even if nothing is there.
inline std::filesystem::path link_target(const std::filesystem::path& link) {
  const auto named = link.parent_path() / std::filesystem::read_symlink(link);
  std::error_code unresolved; // a loop, or a folder that cannot be searched
  const auto real = std::filesystem::weakly_canonical(named, unresolved);
  return unresolved ? named.lexically_normal() : real;
}

/// Throws Error::bad_input if `path`, or anything that is reached through it, is a link that leads
/// out of `root`, or a device, pipe or socket. `root` must be a canonical path. The paths in `done`
/// are passed over, and each link's target is added to it.
inline void require_contained(const std::filesystem::path& path, const std::filesystem::path& root,
                              std::set<std::filesystem::path>& done) {
  namespace fs = std::filesystem;
  const fs::file_status status = fs::symlink_status(path);
  if (fs::is_other(status)) {
    throw Error(WF_BAD_INPUT, path.string() + ": this is a device, pipe or socket, not a file",
                "remove it");
  }
  if (fs::is_symlink(status)) {
    const fs::path target = link_target(path);
    if (!lies_in(target, root)) {
      throw Error(WF_BAD_INPUT,
                  path.string() + ": this link to " + fs::read_symlink(path).string() +
                      " leads outside " + root.string(),
                  "remove the link, or put a copy of its target in its place");
    }
    if (std::error_code loop; fs::exists(target, loop) && done.insert(target).second) {
      require_contained(target, root, done);
    }
  } else if (fs::is_directory(status)) {
    for (const fs::directory_entry& entry : fs::directory_iterator(path)) {
      if (!done.contains(entry.path())) {
        require_contained(entry.path(), root, done);
      }
    }
  }
}

} // namespace wf
