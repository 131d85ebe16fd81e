#pragma once

#include "files.hpp"

#include <set>

namespace harbor {

/// What the .harborignore files under `folder` exclude, and those files themselves. They have
/// git's syntax, so git reads them, and is needed only if there is one.
std::set<fs::path> ignored_files(const fs::path& folder);

} // namespace harbor
