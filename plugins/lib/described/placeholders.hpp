#pragma once

// A placeholder is {name}, in lower-case letters and underscores. ${name} is a shell's, and none.

#include <wfcore/json.hpp>

namespace described {

/// The names of the placeholders in `text`, but for doubled ones.
wf::Strings placeholders_in(std::string_view text);

/// Puts in each value, and never looks at it again. {{name}} gives {name}, and unknown names stay.
/// If the text is JSON, or `file` is of a format with JSON's quoted strings, values are escaped.
std::string filled(std::string_view text, const wf::StringMap& values, std::string_view file = {});

} // namespace described
