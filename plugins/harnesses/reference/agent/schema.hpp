#pragma once

#include "http.hpp"

namespace agent {

/// An MCP tool's schema in a form that Chat Completions takes. It admits all that the original
/// does.
json::value parameters_of(json::value schema);

} // namespace agent
