#pragma once

#include "support/text.hpp"

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace common {

using Strings = std::vector<std::string>;
using wfcore::contains;
using wfcore::has;
using wfcore::join;
using wfcore::lower_case;
using wfcore::valid_utf8;

/// Lower case, in any alphabet. The text must be valid UTF-8.
std::string fold_case(std::string_view text);

/// Without ASCII white space and no-break spaces at either end.
std::string_view trim(std::string_view text);

std::string replaced(std::string text, std::string_view from, std::string_view to);

/// At most about `limit` bytes, cut between characters.
std::string shortened(std::string_view text, std::size_t limit);

/// A value as a message shows it: in quotes, short and on one line.
std::string quote(std::string_view text);

bool is_digits(std::string_view text);
std::string zero_padded(std::string_view digits, std::size_t width);

/// Removes the first line from `text`, and returns it with its line break.
inline std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
  text.remove_prefix(line.size());
  return line;
}

} // namespace common
