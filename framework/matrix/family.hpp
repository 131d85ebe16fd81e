#pragma once

#include "matrix/matrix.hpp"

namespace wfcore {

/// The tables [family.NAME] of a matrix whose lists are read. Throws Error::bad_input for a name
/// that those lists lack.
Family read_family(const Node& table, const Matrix& matrix);

/// Leaves only these families, their checks, and the plugins and models that they use. No names
/// leave the whole matrix. Throws Error::bad_input for an unknown one.
void choose_families(Matrix& matrix, const Strings& names);

/// Throws Error::bad_input if a family's pattern for this axis matches none of `valid`.
void check_family_names(const Family& family, std::size_t axis, const Strings& valid);

} // namespace wfcore
