#include "install/folder.hpp"

#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "install/store.hpp"

#include <sys/stat.h>

namespace wfcore {
namespace {

/// Changes with any file's name, size, time or mode, and costs no reading.
std::string content_digest(const fs::path& folder) {
  Strings lines;
  std::error_code failure;
  for (fs::recursive_directory_iterator entry(folder, failure), end; !failure && entry != end;
       entry.increment(failure)) {
    struct stat status {};
    ::lstat(entry->path().c_str(), &status);
    lines.push_back(fmt::format("{} {} {}.{} {}", entry->path().lexically_relative(folder).string(),
                                status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
                                status.st_mode));
  }
  if (failure) {
    throw system_failure("cannot read all of " + folder.string(), failure.value());
  }
  std::ranges::sort(lines);
  return sha256_hex(join(lines, "\n"));
}

} // namespace

std::optional<Runtime> folder_runtime(const Package& package) {
  Runtime runtime{.dir = package.name,
                  .version = package.version == "latest" ? "" : package.version};
  if (!package.program.empty()) {
    runtime.program = {package.program};
  }
  std::error_code ignored;
  if (!fs::is_directory(runtime.dir, ignored) || !has_program(runtime)) {
    return std::nullopt;
  }
  runtime.key = "folder-" + content_digest(runtime.dir).substr(0, 16);
  return runtime;
}

} // namespace wfcore
