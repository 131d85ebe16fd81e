#pragma once

#include "features/report/overview.hpp"

#include <iosfwd>

namespace wfcore {

/// Streams the three blocks of JSON that html_page/data.js reads: a line for each result, a line
/// for each evidence folder that there is room for, and the run as a whole.
void write_page_data(std::ostream& page, const Overview& run);

} // namespace wfcore
