#pragma once

// How a runtime appears in the cache whole or not at all.

#include "base/files.hpp"
#include "support/fd.hpp"

#include <functional>

namespace wfcore {

/// The right to change the runtimes folder. The kernel frees it however its holder ends, so any
/// temporary that the next holder finds is stale, and is removed.
class InstallLock {
public:
  /// Calls `on_wait` once if another install holds it. An interrupt ends the wait with an Error.
  InstallLock(const fs::path& runtimes, const std::function<void()>& on_wait);

  /// Removes stale temporaries if that needs no waiting. A read-only cache is left alone.
  static void tidy(const fs::path& runtimes);

private:
  Fd file_;
};

/// A temporary folder beside the runtimes, removed with whatever was not published.
class Staging {
public:
  Staging(const fs::path& runtimes, const InstallLock& held);
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging();

  /// Where to build the runtime. It does not exist yet, as micromamba requires. With "skeleton_"
  /// in its path, micromamba takes it for a temporary and keeps it off the user's environment list.
  fs::path root() const { return dir_ / "skeleton_root"; }
  /// For the installers' own temporary files.
  fs::path scratch() const { return dir_ / "tmp"; }

  /// Makes root() readable by every user and renames it, replacing a damaged runtime.
  void publish(const fs::path& destination) const;

private:
  fs::path dir_;
};

} // namespace wfcore
