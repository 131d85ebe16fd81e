#include "support/event_stream.hpp"

#include "support/text.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

namespace wfcore {

void EventStreamParser::feed(std::string_view bytes) {
  buffer_.erase(0, event_start_).append(bytes);
  line_start_ -= event_start_;
  scanned_ -= std::exchange(event_start_, 0);
}

std::optional<ServerEvent> EventStreamParser::next() {
  while (scanned_ < buffer_.size()) {
    const char byte = buffer_[scanned_++];
    const bool ends_crlf = std::exchange(after_cr_, byte == '\r') && byte == '\n';
    if (byte != '\r' && byte != '\n') {
      continue;
    }
    const std::string_view line(&buffer_[line_start_], scanned_ - 1 - line_start_);
    if (after_cr_ && buffer_[scanned_] == '\n') {
      after_cr_ = false;
      ++scanned_;
    }
    line_start_ = scanned_;
    if (!line.empty()) {
      take_field(line);
    } else if (!ends_crlf) {
      event_.text = buffer_.substr(event_start_, scanned_ - event_start_);
      event_start_ = scanned_;
      if (!event_.data.empty()) {
        event_.data.pop_back();
      }
      return std::exchange(event_, {});
    }
  }
  return std::nullopt;
}

void EventStreamParser::take_field(std::string_view line) {
  if (std::exchange(first_line_, false)) {
    line = without_bom(line);
  }
  const std::string_view name = line.substr(0, line.find(':'));
  std::string_view value = line.substr(std::min(name.size() + 1, line.size()));
  value.remove_prefix(value.starts_with(' ') ? 1 : 0);
  if (name == "data") {
    event_.data.append(value).push_back('\n');
  } else if (name == "event") {
    event_.type = value;
  } else if (name == "id") {
    event_.id = value;
  } else if (name == "retry") {
    std::uint64_t number = 0;
    const auto [end, failure] = std::from_chars(value.begin(), value.end(), number);
    if (failure == std::errc() && end == value.end()) {
      event_.retry_ms = number;
    }
  }
}

} // namespace wfcore
