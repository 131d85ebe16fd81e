#pragma once

#include "matrix/matrix.hpp"

namespace wfcore {

/// For a matrix whose lists are read and whole. `models` are all that the file has, chosen or not.
/// Throws Error::bad_input with the place.
Service read_service(const Node& table, const Matrix& matrix, const std::vector<ModelSpec>& models);

} // namespace wfcore
