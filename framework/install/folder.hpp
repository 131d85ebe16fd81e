#pragma once

#include "install/runtime.hpp"

namespace wfcore {

/// A "folder" package, used where it lies. Nothing if the folder or its program is missing.
std::optional<Runtime> folder_runtime(const Package& package);

} // namespace wfcore
