#pragma once

#include <algorithm>
#include <string_view>

namespace wfcore {

/// What a JSON text will cost once it is parsed, which its length does not tell: "0," takes two
/// bytes, and some fifty as a value.
struct JsonShape {
  std::size_t values = 0;
  std::size_t depth = 0;
};

/// Parses nothing, and takes any text. A NUL parts two texts, as it does a command line's words.
inline JsonShape shape_of(std::string_view text) {
  JsonShape shape{.values = 1};
  std::size_t depth = 0;
  bool quoted = false;
  bool escaped = false;
  for (const char letter : text) {
    if (letter == '\0') {
      ++shape.values;
      depth = 0;
      quoted = escaped = false;
    } else if (quoted) {
      quoted = escaped || letter != '"';
      escaped = !escaped && letter == '\\';
    } else if (letter == '"') {
      quoted = true;
    } else if (letter == ',') {
      ++shape.values;
    } else if (letter == '[' || letter == '{') {
      ++shape.values;
      shape.depth = std::max(shape.depth, ++depth);
    } else if ((letter == ']' || letter == '}') && depth > 0) {
      --depth;
    }
  }
  return shape;
}

} // namespace wfcore
