#pragma once

#include "matrix/matrix.hpp"

namespace wfcore {

/// The tables [[exclude]] or [[expect_fail]]. Throws Error::bad_input.
std::vector<Rule> read_rules(const Node& root, const std::string& section);

/// Throws Error::bad_input if a rule's pattern for this axis matches none of `valid`.
void check_rules_name(const Matrix& matrix, std::size_t axis, const Strings& valid);

} // namespace wfcore
