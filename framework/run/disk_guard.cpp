#include "run/disk_guard.hpp"

#include "base/full_disk.hpp"
#include "base/text.hpp"

namespace wfcore {

void stop_if_disk_is_full(const Result& result, const RunFolder& run, std::string full_folder) {
  for (const fs::path& folder : {state_dir(), run.path()}) {
    if (full_folder.empty() && disk_is_full(folder)) {
      full_folder = folder;
    }
  }
  // A disk's free space says nothing of a user's quota.
  const bool over_quota = result.status == Status::error &&
                          contains(result.reason, std::generic_category().message(EDQUOT));
  if (!full_folder.empty() || over_quota) {
    throw full_disk_error(
        fmt::format("{}, so {} has no result; it ended with: {}",
                    full_folder.empty()
                        ? "a disk quota is used up"
                        : fmt::format("the disk that holds {} is full", full_folder),
                    result.id, result.reason),
        run.path());
  }
}

} // namespace wfcore
