#include "matrix/patterns.hpp"

#include "domain/episode_id.hpp"

#include <fnmatch.h>

#include <algorithm>

namespace wfcore {
namespace {

constexpr std::ptrdiff_t slashes_before_task = 5;

std::string take_part(std::string_view& path, bool is_last) {
  std::string part(is_last ? path : path.substr(0, path.find('/')));
  path.remove_prefix(std::min(part.size() + 1, path.size()));
  return part;
}

} // namespace

bool glob_matches(const std::string& pattern, const std::string& text) {
  return pattern == text || ::fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

bool any_glob_matches(const std::vector<std::string>& patterns, const std::string& text) {
  return std::ranges::any_of(
      patterns, [&](const std::string& pattern) { return glob_matches(pattern, text); });
}

bool selects(const std::string& pattern, const std::string& id) {
  for (std::size_t end = 1; is_for_every_task(id) && end <= pattern.size(); ++end) {
    const std::string start = pattern.substr(0, end);
    const bool rest_is_task = pattern.find('/', end) == std::string::npos ||
                              std::ranges::count(start, '/') == slashes_before_task;
    if (rest_is_task && glob_matches(start, id.substr(0, id.size() - 1))) {
      return true;
    }
  }
  return glob_matches(pattern, id);
}

bool check_pattern_matches(std::string_view pattern, std::string_view id) {
  if (pattern.empty()) {
    return false;
  }
  for (int part = 1; !pattern.empty() && !id.empty(); ++part) {
    const bool is_item = part == 3;
    if (!glob_matches(take_part(pattern, is_item), take_part(id, is_item))) {
      return false;
    }
  }
  return true;
}

} // namespace wfcore
