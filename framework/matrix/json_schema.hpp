#pragma once

#include "matrix/matrix.hpp"

namespace wfcore {

/// The matrix file as a JSON Schema (draft 7), with the settings of these plugins. A table of any
/// other plugin may hold any key.
json::object matrix_json_schema(const Discovered& plugins);

} // namespace wfcore
