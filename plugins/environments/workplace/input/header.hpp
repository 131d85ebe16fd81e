#pragma once

#include "input/source.hpp"
#include "schema.hpp"

namespace workplace {

/// How a file lays out a table.
struct Header {
  std::size_t line = 0;
  char delimiter = ',';
  std::size_t width = 0;              ///< Counts the columns that the schema does not know, too.
  std::vector<std::size_t> positions; ///< Where each of the schema's columns is in a record.
};

/// The line near the top, and the delimiter, that name most of the columns. Throws Error::bad_input
/// unless it names each once.
Header find_header(const Source& source, const Schema& schema);

} // namespace workplace
