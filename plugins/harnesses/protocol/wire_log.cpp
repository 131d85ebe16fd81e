#include "wire_log.hpp"

#include "url.hpp"

#include <utf8cpp/utf8/checked.h>

namespace protocol {
namespace {

constexpr std::size_t max_lines = 200;
constexpr std::size_t max_line_bytes = 2000;

void replace_all(std::string& text, const std::string& from, std::string_view to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
}

/// The key as it is, and as URLs and JSON may write it.
wf::Strings spellings(const std::string& key) {
  const std::string quoted = wf::Json(key).dump();
  const std::string in_json = quoted.substr(1, quoted.size() - 2);
  std::string with_escaped_slashes = in_json;
  replace_all(with_escaped_slashes, "/", "\\/");
  return {with_escaped_slashes, in_json, percent_encoded(key), key};
}

} // namespace

std::string WireLog::excerpt(std::string_view text, std::size_t longest) const {
  // Whole, since a cut could leave a part of the key that no longer matches.
  std::string masked(text);
  for (const std::string& spelling : key_.empty() ? wf::Strings() : spellings(key_)) {
    replace_all(masked, spelling, "[key]");
  }
  // The padding ends a sequence that was cut, on which the library would throw.
  const std::string start = masked.substr(0, longest) + "...";
  std::string valid;
  utf8::replace_invalid(start.begin(), start.end(), std::back_inserter(valid));
  return masked.size() > longest ? valid : valid.substr(0, valid.size() - 3);
}

void WireLog::add(const char* direction, std::string_view message) {
  lines_.push_back(direction + excerpt(message, max_line_bytes));
  if (lines_.size() > max_lines) {
    lines_.pop_front();
    ++dropped_;
  }
}

std::string WireLog::take() {
  std::string text = dropped_ == 0 ? "" : std::to_string(dropped_) + " earlier messages left out\n";
  for (const std::string& line : lines_) {
    text.append(line).append("\n");
  }
  lines_.clear();
  dropped_ = 0;
  return text;
}

} // namespace protocol
