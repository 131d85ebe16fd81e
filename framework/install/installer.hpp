#pragma once

// What the installers of the two registries have in common.

#include "base/error.hpp"
#include "base/process.hpp"
#include "install/runtime.hpp"

namespace wfcore {

/// One install's package and folders.
struct InstallJob {
  Package package;
  fs::path root; ///< Becomes the runtime.
  fs::path scratch;
};

/// The steps that differ between npm and PyPI, in the order in which they run.
struct Installer {
  /// Puts an interpreter into the root: from conda-forge, or as a link to the host's program.
  void (*add_own_interpreter)(const InstallJob& job, const fs::path& micromamba);
  /// Returns Runtime::host_dirs.
  Strings (*link_host_interpreter)(const InstallJob& job);
  std::string (*latest_version)(const InstallJob& job);
  Strings (*releases)(const InstallJob& job);
  /// Returns a runtime with only `program` and `path` set.
  Runtime (*add_package)(const InstallJob& job);
};

extern const Installer npm_installer;
extern const Installer pypi_installer;

/// Throws Error::broken after an interrupt.
void stop_if_interrupted();

/// Runs a step of the install in the scratch folder. Throws only if it was interrupted.
Finished run_installer(const InstallJob& job, Command command);

/// "cannot install PACKAGE: CAUSE".
Error install_failure(const Package& package, std::string_view cause, std::string fix);
/// Quotes the end of `tool`'s output.
Error installer_failure(const Package& package, std::string_view tool, const Finished& finished);
/// `evidence` is what the installer said.
Error missing_version(const Package& package, std::string_view evidence);
Error missing_package(const Package& package, std::string_view evidence);
/// Lists what `folder` has instead.
Error missing_program(const Package& package, const fs::path& folder);

/// Whether a message of the system or of an installer is about a full disk or a quota.
bool says_disk_is_full(std::string_view message);
inline constexpr const char* make_room =
    "free some space, or set WFCORE_CACHE to a folder with more, and run `wfcore install` again";

} // namespace wfcore
