#pragma once

// Choosing the Node or Python that runs a package.

#include "install/installer.hpp"

namespace wfcore {

struct Language {
  std::string title; ///< "Node".
  std::string conda_name;
  /// The release series to take from conda-forge, unless the package needs a later one.
  std::string usual_series;
  Strings conda_companions;
  /// The names that the host's interpreter may have, the best first.
  Strings programs;
  /// Arguments that make it print a line each: its version, the real program behind any shim, and
  /// what it lacks for installing packages, if anything.
  Strings probe;
};

/// The conda requirement for an interpreter of at least version `oldest`, which may be empty.
std::string conda_requirement(const Language& language, const std::string& oldest);

/// The conda requirements for the interpreter that runs `package`, with its companions.
Strings conda_packages(const Language& language, const Package& package);

/// Makes `prefix` a conda-forge environment that meets the requirements.
void create_conda_prefix(const InstallJob& job, const Strings& requirements,
                         const fs::path& micromamba, const fs::path& prefix);
/// Removes the headers and manuals of such an environment. `prefix` is relative to the runtime.
void trim_conda_prefix(const InstallJob& job, const fs::path& prefix);

/// The real path of an interpreter that is new enough, under /usr if there is one. Throws
/// Error::broken, saying what was found instead.
fs::path find_host_interpreter(const InstallJob& job, const Language& language);

/// What a sandbox needs beside /usr to run `interpreter`.
Strings host_dirs_of(const fs::path& interpreter);

} // namespace wfcore
