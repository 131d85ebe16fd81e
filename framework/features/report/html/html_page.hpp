#pragma once

// The files of html_page/, which CMake turns into these texts.

#include <string_view>

namespace wfcore::html_page {

extern const std::string_view markup; ///< With a {{NAME}} for each thing that the writer puts in.
extern const std::string_view style;
extern const std::string_view script;

} // namespace wfcore::html_page
