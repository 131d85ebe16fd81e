#pragma once

#include "mcp_client/values.hpp"

#include <optional>

namespace mcp {

/// What an `npx` or `uvx` command line asks for: packages to fetch, and a program of theirs to run.
struct PackageCommand {
  enum class Tool { npm, uv };

  Tool tool = Tool::npm;
  Strings options{}; ///< For the installer.
  Strings packages{};
  std::string program{}; ///< Empty for an npm package's own.
  Strings arguments{};

  /// Whether each package names one release, so that an installation never gets old.
  bool is_pinned() const;
  bool names_a_file() const;
};

/// Nothing for any other command, and for one with an option or a source that only the real
/// launcher knows. `argv[0]` is a path.
std::optional<PackageCommand> package_command(const Strings& argv);

} // namespace mcp
