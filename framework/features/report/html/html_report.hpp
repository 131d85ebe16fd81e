#pragma once

#include "features/report/overview.hpp"

namespace wfcore {

/// Writes report.html into the run's folder: one offline page, whose own script draws the data that
/// is embedded here. The file appears whole or not at all. Throws Error.
void write_html_report(const Overview& run);

} // namespace wfcore
