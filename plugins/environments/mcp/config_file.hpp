#pragma once

#include "settings.hpp"

namespace mcp {

/// Adds the servers of the file settings.config, as Claude, Cursor or VS Code would start them,
/// with their secrets and private files. `given` is the environment's table. Throws as
/// resolve_settings() does.
void read_config(const Json& given, Settings& settings);

} // namespace mcp
