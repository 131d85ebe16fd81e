#include "install/staging.hpp"

#include "base/error.hpp"
#include "base/random.hpp"
#include "install/installer.hpp"

#include <sys/file.h>

#include <thread>

namespace wfcore {
namespace {

constexpr const char* temporary_prefix = ".partial-";

Fd open_lock_file(const fs::path& runtimes) {
  return Fd(::open((runtimes / ".lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
}

bool try_lock(const Fd& file) {
  return ::flock(file.get(), LOCK_EX | LOCK_NB) == 0;
}

void remove_temporaries(const fs::path& runtimes) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(runtimes, ignored)) {
    if (entry.path().filename().string().starts_with(temporary_prefix)) {
      fs::remove_all(entry.path(), ignored);
    }
  }
}

void open_to_everyone(const fs::path& path) {
  const fs::file_status status = fs::symlink_status(path);
  if (fs::is_symlink(status)) {
    return;
  }
  const bool runnable =
      fs::is_directory(status) || (status.permissions() & fs::perms::owner_exec) != fs::perms::none;
  fs::permissions(path, static_cast<fs::perms>(runnable ? 0755 : 0644));
  if (fs::is_directory(status)) {
    for (const fs::directory_entry& entry : fs::directory_iterator(path)) {
      open_to_everyone(entry.path());
    }
  }
}

} // namespace

InstallLock::InstallLock(const fs::path& runtimes, const std::function<void()>& on_wait) {
  fs::create_directories(runtimes);
  file_ = open_lock_file(runtimes);
  // Polls, because a blocking flock() is restarted after an interrupt.
  for (bool first = true; !file_ || !try_lock(file_); first = false) {
    if (!would_block()) {
      throw fs::filesystem_error("cannot lock", runtimes, {errno, std::generic_category()});
    }
    if (first) {
      on_wait();
    }
    stop_if_interrupted();
    std::this_thread::sleep_for(50ms);
  }
  remove_temporaries(runtimes);
}

void InstallLock::tidy(const fs::path& runtimes) {
  if (const Fd file = open_lock_file(runtimes); file && try_lock(file)) {
    remove_temporaries(runtimes);
  }
}

Staging::Staging(const fs::path& runtimes, const InstallLock& /*held*/)
    : dir_(runtimes / (temporary_prefix + random_hex(8))) {
  fs::create_directories(scratch());
}

Staging::~Staging() {
  std::error_code ignored;
  fs::remove_all(dir_, ignored);
}

void Staging::publish(const fs::path& destination) const {
  open_to_everyone(root());
  if (fs::exists(fs::symlink_status(destination))) {
    fs::rename(destination, dir_ / "replaced");
  }
  fs::rename(root(), destination);
}

} // namespace wfcore
