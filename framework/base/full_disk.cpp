#include "base/full_disk.hpp"

#include "base/text.hpp"

#include <sys/statvfs.h>
#include <unistd.h>

namespace wfcore {
namespace {

/// Not zero: a write that does not fit is often taken back, and its room is then free again.
constexpr std::uintmax_t least_bytes = std::uintmax_t{1} << 20;
constexpr std::uintmax_t least_files = 16;

} // namespace

bool disk_is_full(const fs::path& folder) {
  struct statvfs disk {};
  if (::statvfs(folder.c_str(), &disk) != 0) {
    return errno == ENOENT && folder.has_relative_path() &&
           disk_is_full(folder.has_parent_path() ? folder.parent_path() : ".");
  }
  const std::uintmax_t blocks = ::geteuid() == 0 ? disk.f_bfree : disk.f_bavail;
  // A file system with no fixed size gives totals of zero.
  return (disk.f_flag & ST_RDONLY) == 0 &&
         ((disk.f_blocks != 0 && blocks * disk.f_frsize < least_bytes) ||
          (disk.f_files != 0 && disk.f_ffree < least_files));
}

std::string full_sandbox_folder(const json::object& provider_settings) {
  for (const auto& setting : provider_settings) {
    const std::string path(setting.value().is_string() ? setting.value().get_string() : "");
    std::error_code absent;
    if (path.starts_with('/') && !fs::is_regular_file(path, absent) && disk_is_full(path)) {
      return path;
    }
  }
  const std::string temporary = host_variable("TMPDIR").value_or("/tmp");
  return disk_is_full(temporary) ? temporary : "";
}

Error full_disk_error(const std::string& what, const fs::path& run_folder) {
  return Error::broken(what, "free some space, then run again with " +
                                 shell_words({"--out", run_folder, "--resume"}));
}

} // namespace wfcore
