#pragma once

// Command lines for bubblewrap.

#include <wfcore/json.hpp>

#include <filesystem>

namespace bwrap {

inline void add(wf::Strings& arguments, const wf::Strings& more) {
  arguments.insert(arguments.end(), more.begin(), more.end());
}

/// Fresh namespaces with no capabilities and no network, and the host's programs read-only.
wf::Strings isolation_arguments();
/// The same, with no variable but a standard PATH.
wf::Strings system_arguments();
/// Whether the path is in one of the folders that those two show.
bool lies_in_system(const std::filesystem::path& path);

/// bwrap's version. Throws Error::broken, with a fix, if it cannot make a sandbox here.
std::string checked_version();

} // namespace bwrap
