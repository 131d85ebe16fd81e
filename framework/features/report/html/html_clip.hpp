#pragma once

// Shortens what report.html embeds. Each cut leaves a sentence that says how much is gone.

#include "base/json.hpp"

namespace wfcore {

/// Stands between the start and the end of a text that lost `bytes`.
std::string cut_mark(std::size_t bytes);

/// JSON on one line that cannot end the script element around it.
std::string embeddable(const json::value& value);

/// Cuts the middle out of the longest texts, and then out of the longest lists, until embeddable()
/// gives at most `most_bytes`. Returns whether anything was cut.
bool clip(json::value& value, std::size_t most_bytes);

} // namespace wfcore
