#include "endpoints/model/live/redaction.hpp"

#include <algorithm>

namespace wfcore {
namespace {

constexpr std::size_t telling_length = 8;
constexpr std::string_view key_mark = "[key]";

} // namespace

std::string without_key(std::string text, const std::string& key) {
  if (key.size() >= telling_length) {
    for (auto at = text.find(key); at != std::string::npos;
         at = text.find(key, at + key_mark.size())) {
      text.replace(at, key.size(), key_mark);
    }
  }
  return text;
}

std::string without_key_parts(const std::string& text, const std::string& key) {
  const std::size_t window = std::min(telling_length, key.size());
  std::string clean;
  std::size_t hidden_until = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (window != 0 && at + window <= text.size() &&
        key.find(std::string_view(text).substr(at, window)) != std::string::npos) {
      clean += at < hidden_until ? "" : key_mark;
      hidden_until = at + window;
    } else if (at >= hidden_until) {
      clean += text[at];
    }
  }
  return clean;
}

} // namespace wfcore
