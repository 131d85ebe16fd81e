#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace common {

using Strings = std::vector<std::string>;

/// Lower case, in any alphabet. The text must be valid UTF-8.
std::string fold_case(std::string_view text);

/// Lower case for ASCII letters only, as in keywords and host names.
std::string lower_case(std::string_view text);

/// Without ASCII white space and no-break spaces at either end.
std::string_view trim(std::string_view text);

/// Invalid sequences become U+FFFD.
std::string valid_utf8(std::string text);

std::string replaced(std::string text, std::string_view from, std::string_view to);

/// At most about `limit` bytes, cut between characters.
std::string shortened(std::string_view text, std::size_t limit);

/// A value as a message shows it: in quotes, short and on one line.
std::string quote(std::string_view text);

std::string join(const Strings& parts, std::string_view separator = ", ");

bool is_digits(std::string_view text);
std::string zero_padded(std::string_view digits, std::size_t width);

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

inline bool has(const Strings& names, std::string_view name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

/// Removes the first line from `text`, and returns it with its line break.
inline std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
  text.remove_prefix(line.size());
  return line;
}

} // namespace common
