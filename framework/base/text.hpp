#pragma once

#include "support/text.hpp"

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace wfcore {

/// Safe for a terminal: valid UTF-8, with control characters but the line break written as \xNN.
std::string printable(std::string_view text);

/// One line of at most about `limit` bytes, for quoting in a reason.
std::string excerpt(std::string_view text, std::size_t limit = 200);

/// As excerpt(), from the end of the text, where a program says why it failed.
std::string last_words(std::string_view text, std::size_t limit = 300);

std::string_view trim(std::string_view text);

/// Without the line ends, which may be LF or CRLF.
std::vector<std::string_view> split_lines(std::string_view text);

/// "a, b, c and 4 more".
std::string name_some(const std::vector<std::string>& names, std::size_t most = 5);

/// "1 tool", "27 tools".
std::string count_of(std::size_t count, std::string_view noun);

} // namespace wfcore
