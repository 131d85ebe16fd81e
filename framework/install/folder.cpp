#include "install/folder.hpp"

#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/random.hpp"
#include "base/text.hpp"
#include "install/store.hpp"
#include "support/fd.hpp"

#include <wfcore/links.hpp>

#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include <mutex>
#include <set>

namespace wfcore {
namespace {

/// A folder's entries as a sandbox may see them. Paths are relative, and parents come first.
struct FolderListing {
  std::set<fs::path> entries;
  Strings outside_links;
  bool needs_snapshot = false;
};

/// Such as a virtual environment's link to its Python. The sandbox resolves it to its own program.
bool is_system_program(const fs::path& target) {
  return wf::lies_in(target, "/usr/bin") || wf::lies_in(target, "/usr/local/bin");
}

FolderListing list_folder(const fs::path& folder, const Strings& hidden) {
  const fs::path root = fs::canonical(folder);
  const std::set<fs::path> left_out(hidden.begin(), hidden.end());
  FolderListing listing;
  for (fs::recursive_directory_iterator
           entry(folder, fs::directory_options::skip_permission_denied),
       end;
       entry != end; ++entry) {
    bool shown = !left_out.contains(entry->path()) && !fs::is_other(entry->symlink_status());
    if (shown && entry->is_symlink()) {
      const fs::path target = wf::link_target(*entry);
      if (wf::lies_in(target, root)) {
        // The folder has another path in a sandbox, so the snapshot makes such a link relative.
        listing.needs_snapshot |= fs::read_symlink(*entry).is_absolute();
      } else if (!is_system_program(target) && !is_system_program(fs::read_symlink(*entry))) {
        listing.outside_links.push_back(entry->path());
        shown = false;
      }
    }
    if (shown) {
      listing.entries.insert(entry->path().lexically_relative(folder));
    } else {
      listing.needs_snapshot = true;
      entry.disable_recursion_pending();
    }
  }
  return listing;
}

/// Changes with any file's name, size, time or mode, and costs no reading.
std::string folder_key(const fs::path& folder, const FolderListing& listing) {
  std::string lines;
  for (const fs::path& entry : listing.entries) {
    struct stat status {};
    ::lstat((folder / entry).c_str(), &status);
    lines += S_ISDIR(status.st_mode)
                 ? fmt::format("{} {}\n", entry.string(), status.st_mode)
                 : fmt::format("{} {} {} {}.{}\n", entry.string(), status.st_mode, status.st_size,
                               status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
  }
  return "folder-" + sha256_hex(lines).substr(0, 16);
}

/// A file becomes a hard link where that is possible, so that a large folder costs no room.
void add_to_snapshot(const fs::path& source, const fs::path& root, const fs::path& copy) {
  const fs::file_status status = fs::symlink_status(source);
  if (fs::is_symlink(status)) {
    const fs::path target = wf::link_target(source);
    fs::create_symlink(wf::lies_in(target, root) ? target.lexically_relative(source.parent_path())
                                                 : fs::read_symlink(source),
                       copy);
  } else if (fs::is_directory(status)) {
    fs::create_directory(copy);
    fs::permissions(copy, status.permissions() | fs::perms::owner_all);
  } else if (::link(source.c_str(), copy.c_str()) != 0 && ::access(source.c_str(), R_OK) == 0) {
    fs::copy_file(source, copy);
    fs::last_write_time(copy, fs::last_write_time(source));
  }
}

fs::path snapshots_dir() {
  return fs::absolute(state_dir()) / "folders";
}

/// Machines may share a home, and cannot see each other's locks, so each has its own snapshots.
std::string machine_prefix() {
  utsname system{};
  ::uname(&system);
  return sha256_hex(system.nodename).substr(0, 8) + "-";
}

/// Empty if the lock cannot be had.
Fd lock_folder(const fs::path& folder, int operation) {
  Fd opened(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  return opened && ::flock(opened.get(), operation) == 0 ? std::move(opened) : Fd();
}

/// A shared lock on a snapshot says that it is in use, and the kernel drops it with its process.
void keep_while_running(const fs::path& snapshot) {
  static std::mutex mutex;
  static std::vector<Fd> locks;
  const std::lock_guard guard(mutex);
  locks.push_back(lock_folder(snapshot, LOCK_SH));
}

fs::path make_snapshot(const fs::path& root, const FolderListing& listing, const std::string& key) {
  const std::string prefix = sha256_hex(root.string()).substr(0, 12) + "-";
  fs::path snapshot = snapshots_dir() / (machine_prefix() + prefix + key);
  fs::create_directories(snapshots_dir());
  fs::permissions(snapshots_dir(), fs::perms::owner_all);
  const Fd one_at_a_time = lock_folder(snapshots_dir(), LOCK_EX);
  if (!fs::exists(snapshot)) {
    const fs::path partial = snapshots_dir() / (machine_prefix() + prefix + random_hex(8));
    add_to_snapshot(root, root, partial);
    for (const fs::path& entry : listing.entries) {
      add_to_snapshot(root / entry, root, partial / entry);
    }
    std::error_code made_meanwhile; // where the file system has no locks
    fs::rename(partial, snapshot, made_meanwhile);
  }
  keep_while_running(snapshot);
  remove_unused_snapshots(prefix);
  return snapshot;
}

Error folder_failure(const fs::filesystem_error& error) {
  return system_failure("cannot prepare the folder for a sandbox: " + error.path1().string(),
                        error.code().value());
}

} // namespace

std::optional<Runtime> folder_runtime(const Package& package) try {
  Runtime runtime{.dir = package.name,
                  .version = package.version == "latest" ? "" : package.version};
  if (!package.program.empty()) {
    runtime.program = {package.program};
  }
  std::error_code ignored;
  if (!fs::is_directory(runtime.dir, ignored) || !has_program(runtime)) {
    return std::nullopt;
  }
  runtime.key = folder_key(runtime.dir, list_folder(runtime.dir, {}));
  return runtime;
} catch (const fs::filesystem_error& error) {
  throw folder_failure(error);
}

Strings leave_out_of_folder(Runtime& runtime, const Strings& hidden) try {
  const FolderListing listing = list_folder(runtime.dir, hidden);
  if (listing.needs_snapshot) {
    runtime.key = folder_key(runtime.dir, listing);
    runtime.dir = make_snapshot(fs::canonical(runtime.dir), listing, runtime.key);
  }
  return listing.outside_links;
} catch (const fs::filesystem_error& error) {
  throw folder_failure(error);
}

void remove_unused_snapshots(const std::string& prefix) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(snapshots_dir(), ignored)) {
    if (entry.path().filename().string().starts_with(machine_prefix() + prefix)) {
      if (const Fd unused = lock_folder(entry, LOCK_EX | LOCK_NB)) {
        fs::remove_all(entry, ignored);
      }
    }
  }
}

} // namespace wfcore
