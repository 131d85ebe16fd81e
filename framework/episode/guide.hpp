#pragma once

// What the agent is told about reaching the apps. Pure.

#include "domain/catalog.hpp"
#include "domain/naming.hpp"

namespace wfcore {

inline constexpr const char* guide_file = "APPS.md";
/// The command that posts JSON, for sandboxes without curl.
inline constexpr const char* post_command = "post-json";

/// Where an exposure's own files are in the sandbox.
struct AccessPaths {
  std::string commands;    ///< A folder on PATH.
  std::string access_file; ///< APPS_URL and APPS_TOKEN, a line each.
};

struct Guide {
  std::string paragraph; ///< Follows the prompt.
  std::string file;
};

/// Empty for the shell exposure. Tools are named as a harness with this naming shows them.
Guide write_guide(const std::string& exposure, const Toolset& apps,
                  const std::optional<Naming>& naming, const AccessPaths& paths);

} // namespace wfcore
