#pragma once

// Suggestions for mistyped names, shared by the core and by plugins that read users' files.

#include <algorithm>
#include <cctype>
#include <numeric>
#include <string>
#include <string_view>
#include <vector>

namespace wf {

/// The Levenshtein distance, ignoring ASCII letter case.
inline std::size_t edit_distance(std::string_view from, std::string_view to) {
  const auto fold = [](char letter) { return std::tolower(static_cast<unsigned char>(letter)); };
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), std::size_t{0});
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t column = 1; column < row.size(); ++column) {
      const std::size_t replaced = diagonal + (fold(letter) == fold(to[column - 1]) ? 0 : 1);
      diagonal = row[column];
      row[column] = std::min({replaced, row[column] + 1, row[column - 1] + 1});
    }
  }
  return row.back();
}

/// "; did you mean 'NEAREST'?", to end a message with. Empty if nothing is valid.
inline std::string did_you_mean(std::string_view typed, const std::vector<std::string>& valid) {
  constexpr std::size_t longest_compared = 200;
  typed = typed.substr(0, longest_compared);
  const std::string* nearest = nullptr;
  std::size_t least = 0;
  for (const std::string& name : valid) {
    // A shortened name, such as "timeout" for "timeout_seconds", is as near as one wrong letter.
    const bool shortened = typed.size() > 2 && name.find(typed) != std::string::npos;
    const std::size_t distance =
        std::min(edit_distance(typed, name), shortened ? 1 : std::string::npos);
    if (nearest == nullptr || distance < least) {
      nearest = &name;
      least = distance;
    }
  }
  return nearest == nullptr ? "" : "; did you mean '" + *nearest + "'?";
}

} // namespace wf
