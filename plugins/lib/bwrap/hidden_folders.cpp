#include "bwrap/hidden_folders.hpp"

#include <wfcore/links.hpp>

namespace bwrap {
namespace {

namespace fs = std::filesystem;

/// Whether the system's programs need it, as they do /usr/lib or /usr/local/bin.
bool is_system_folder(const fs::path& path) {
  static const std::set<std::string> names{"bin",   "sbin",   "lib",     "lib32",
                                           "lib64", "libx32", "libexec", "include",
                                           "share", "games",  "local",   "man"};
  const std::string name = path.filename();
  const bool in_prefix = path.parent_path() == "/usr" || path.parent_path() == "/usr/local";
  return path == "/usr" || (in_prefix && names.contains(name)) ||
         name.find("-linux-") != std::string::npos;
}

std::set<fs::path> paths_to_hide(const wf::Strings& private_paths) {
  std::set<fs::path> paths(private_paths.begin(), private_paths.end());
  paths.insert({"/usr/local/src", "/usr/local/etc", "/usr/local/var", "/usr/local/.env"});
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator("/usr", absent)) {
    paths.insert(entry.path());
  }
  // Toolchains such as Go and CUDA live here under their own names, so only projects are hidden.
  for (const fs::directory_entry& entry : fs::directory_iterator("/usr/local", absent)) {
    if (fs::exists(entry.path() / ".env", absent)) {
      paths.insert(entry.path());
    }
  }
  std::set<fs::path> real_paths;
  for (const fs::path& path : paths) {
    const fs::path real = fs::canonical(path, absent);
    if (absent || !wf::lies_in(real, "/usr")) {
      continue;
    }
    if (!is_system_folder(real)) {
      real_paths.insert(real);
    } else if (fs::is_regular_file(fs::symlink_status(real / ".env", absent))) {
      real_paths.insert(real / ".env");
    }
  }
  return real_paths;
}

} // namespace

wf::Strings hiding_arguments(const wf::Strings& private_paths) {
  return covering_arguments(paths_to_hide(private_paths));
}

wf::Strings covering_arguments(const std::set<fs::path>& paths) {
  wf::Strings arguments;
  fs::path covered; // The set is in order, so a folder comes just before what it holds.
  for (const fs::path& path : paths) {
    // Each mount costs time, so an empty folder gets none.
    if (std::error_code unreadable;
        (!covered.empty() && wf::lies_in(path, covered)) || fs::is_empty(path, unreadable)) {
      continue;
    }
    covered = path;
    if (fs::is_directory(path)) {
      arguments.insert(arguments.end(), {"--tmpfs", path});
    } else {
      arguments.insert(arguments.end(), {"--ro-bind", "/dev/null", path});
    }
  }
  return arguments;
}

} // namespace bwrap
