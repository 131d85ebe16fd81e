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

/// Whether a runtime would read this image's name as a path, as Podman does "oci-archive:/x.tar".
bool names_host_file(const std::string& image);

/// Throws Error::bad_input if the Dockerfile copies from outside its folder, or takes an image from
/// the host's files.
void require_contained_sources(const fs::path& dockerfile);

/// Nothing if the Dockerfile does more than set a working folder and copy plain paths: only a real
/// build can follow that.
std::optional<Layout> simple_layout(const fs::path& dockerfile);

} // namespace harbor
