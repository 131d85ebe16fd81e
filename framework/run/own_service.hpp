#pragma once

// The service that an environment describes for itself; see `describe` in abi.h.

#include "matrix/matrix.hpp"

namespace wfcore {

/// Where that service would run. The same throughout one process, and not to be guessed.
fs::path service_dir_of(const PluginSpec& environment);

/// Throws Error::broken if `described` is no service.
Service own_service(const PluginSpec& environment, const json::value& described);

} // namespace wfcore
