#pragma once

#include "input/csv.hpp"
#include "schema.hpp"

namespace workplace {

/// Checks every cell against its column, and rewrites it in the one spelling that tools show. The
/// records' cells are in the schema's order. Throws Error::bad_input.
void clean_cells(const Source& source, const Schema& schema, std::vector<Record>& records);

} // namespace workplace
