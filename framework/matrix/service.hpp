#pragma once

#include "matrix/matrix.hpp"

namespace wfcore {

/// For a matrix whose lists are read and whole. Throws Error::bad_input with the place.
Service read_service(const Node& table, const Matrix& matrix);

} // namespace wfcore
