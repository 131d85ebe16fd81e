#pragma once

// A harness's program, installed once into the cache and used read-only from then on.

#include "domain/runtime.hpp"

#include <functional>

namespace wfcore {

/// What a harness asks for; see `describe` in abi.h.
struct Package {
  std::string source; ///< "npm", "pypi" or "folder".
  std::string name;
  std::string version;
  std::string program; ///< A command of the package, or "python" or "node" for its interpreter.
  std::string interpreter;
  Strings extras;
  Strings with;     ///< More packages of the registry: "mcp[cli]<2", "zod@4.1.0".
  Strings programs; ///< System programs for PATH. Each is also the name of a conda-forge package.
  /// Each is installed by itself, so harnesses share it, and its program goes on PATH.
  std::vector<Package> beside{};

  /// "hermes-agent[mcp] 0.19.0".
  std::string label() const;
};

/// Throws Error::bad_input, with `setting` = "version" where that is at fault.
Package package_from_json(const json::value& description);
/// The same checks, for a package that was made in another way.
void check_package(const Package& package);

/// Nothing if it is not installed. Starts no process. A "folder" package needs no install.
std::optional<Runtime> find_runtime(const Package& package, const fs::path& cache);

/// Installs it unless it is there; "latest" is looked up again. Safe against concurrent and
/// interrupted installs. Throws Error::broken with a fix.
Runtime install_runtime(const Package& package, const fs::path& cache,
                        const std::function<void(std::string_view)>& progress);

} // namespace wfcore
