#include "wire_log.hpp"

#include "common/text.hpp"
#include "support/url.hpp"

namespace protocol {
namespace {

constexpr std::size_t max_lines = 200;
constexpr std::size_t max_line_bytes = 2000;

/// The key as it is, and as URLs and JSON may write it.
wf::Strings spellings(const std::string& key) {
  const std::string quoted = wf::Json(key).dump();
  const std::string in_json = quoted.substr(1, quoted.size() - 2);
  return {common::replaced(in_json, "/", "\\/"), in_json, wfcore::percent_encoded(key), key};
}

} // namespace

std::string WireLog::excerpt(std::string_view text, std::size_t longest) const {
  // Whole, since a cut could leave a part of the key that no longer matches.
  std::string masked(text);
  for (const std::string& spelling : key_.empty() ? wf::Strings() : spellings(key_)) {
    masked = common::replaced(std::move(masked), spelling, "[key]");
  }
  return common::valid_utf8(masked.substr(0, longest)) + (masked.size() > longest ? "..." : "");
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
