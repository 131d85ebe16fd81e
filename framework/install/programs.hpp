#pragma once

// The system programs that a package asks for, such as tmux.

#include "install/installer.hpp"

namespace wfcore {

/// A runtime's conda environment for them, apart from the interpreter's.
inline constexpr const char* programs_prefix = "programs";
/// Holds a link to each. Only this goes on PATH, so that what they bring along hides nothing.
inline constexpr const char* programs_path = "programs-bin";

void add_own_programs(const InstallJob& job, const fs::path& micromamba);

/// Returns what a sandbox needs beside /usr to run them. Throws Error::broken if one is missing.
Strings link_host_programs(const InstallJob& job);

} // namespace wfcore
