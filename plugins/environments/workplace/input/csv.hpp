#pragma once

#include "input/source.hpp"
#include "text.hpp"

#include <functional>

namespace workplace {

/// One row of a CSV file, with its cells trimmed.
struct Record {
  std::size_t line = 0; ///< Where it begins.
  Strings cells;
};

/// Hands over each record from `first_line` on, but those whose cells are all empty. Throws
/// Error::bad_input at a misplaced quote.
void read_records(const Source& source, std::size_t first_line, char delimiter,
                  const std::function<void(Record&)>& take);

/// The cells of one line, forgiving misplaced quotes: the line may be a title.
Strings split_cells(std::string_view line, char delimiter);

} // namespace workplace
