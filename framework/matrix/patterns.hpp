#pragma once

// The globs by which a matrix and the options choose episodes and check items.

#include <string>
#include <string_view>
#include <vector>

namespace wfcore {

/// `*` matches any text, slashes too.
bool glob_matches(const std::string& pattern, const std::string& text);
bool any_glob_matches(const std::vector<std::string>& patterns, const std::string& text);

/// For --only. An id for every task is matched by a pattern that would match with some task there.
bool selects(const std::string& pattern, const std::string& id);

/// Matches KIND/NAME/ITEM, or only KIND/NAME, with a glob for each part. A part that the pattern
/// leaves off matches all.
bool check_pattern_matches(std::string_view pattern, std::string_view id);

} // namespace wfcore
