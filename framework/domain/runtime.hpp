#pragma once

#include "base/described.hpp"
#include "base/files.hpp"

namespace wfcore {

/// An installed package. It runs from whatever path its folder is given in a sandbox.
struct Runtime {
  fs::path dir;
  std::string key;     ///< A folder name that differs whenever the content may.
  std::string version; ///< Never "latest".
  Strings program;     ///< The argv that starts it. Every item is a path relative to `dir`.
  Strings path;        ///< Folders for the front of PATH, relative to `dir`.
  /// False if it uses the host's Node, Python or programs, and so needs the host's /usr and
  /// `host_dirs`.
  bool self_contained = true;
  Strings host_dirs; ///< Outside /usr, and needed at the same path.
  /// Variables that the program needs. Every value is a path relative to `dir`.
  StringMap path_variables;
  std::vector<Runtime> beside{}; ///< Those of Package::beside, each in a folder of its own.
};
BOOST_DESCRIBE_STRUCT(Runtime, (),
                      (dir, key, version, program, path, self_contained, host_dirs, path_variables,
                       beside))

} // namespace wfcore
