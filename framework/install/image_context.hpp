#pragma once

#include "install/runtime.hpp"

namespace wfcore {

/// Where wfcore's own files are mounted, or baked into an image.
inline constexpr const char* guest_root = "/opt/wf";

/// Where a sandbox has this runtime, if it is mounted or baked in.
std::string guest_dir(const Runtime& runtime);

/// Writes a Dockerfile and a copy of each runtime into an empty folder. An image built from it
/// spares a provider without mounts the upload in every episode.
void write_image_context(const std::vector<Runtime>& runtimes, const fs::path& folder);

} // namespace wfcore
