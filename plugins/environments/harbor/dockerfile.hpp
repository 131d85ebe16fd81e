#pragma once

#include "files.hpp"

#include <optional>
#include <vector>

namespace harbor {

/// A host file or folder, and its path in the sandbox.
struct Copy {
  fs::path source;
  fs::path target;
};

/// What a Dockerfile adds to its base image.
struct Layout {
  std::string workdir; ///< Empty for the provider's workspace.
  std::vector<Copy> copies;
};

/// Nothing if the Dockerfile does more than set a working folder and copy plain paths: only a real
/// build can follow that.
std::optional<Layout> simple_layout(const fs::path& dockerfile);

} // namespace harbor
