#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <utility>

namespace common {

/// Takes the data of a server-sent event, and says whether it wants more.
using EventListener = std::function<bool(const std::string& data)>;

/// Cuts a stream of server-sent events into their data. An event without any is passed over.
class EventReader {
public:
  /// False once the listener has had enough.
  bool feed(std::string_view bytes, const EventListener& listener) {
    for (const char byte : bytes) {
      const bool ends_crlf = std::exchange(previous_, byte) == '\r' && byte == '\n';
      if (byte != '\r' && byte != '\n') {
        line_ += byte;
      } else if (!ends_crlf && !end_line(listener)) {
        return false;
      }
    }
    return true;
  }
  std::size_t held() const { return line_.size() + data_.size(); }

private:
  bool end_line(const EventListener& listener) {
    const std::string line = std::exchange(line_, "");
    if (line.starts_with("data:")) {
      data_.append(data_.empty() ? "" : "\n").append(line, line.starts_with("data: ") ? 6 : 5);
    }
    return !line.empty() || data_.empty() || listener(std::exchange(data_, ""));
  }

  char previous_ = 0;
  std::string line_;
  std::string data_;
};

} // namespace common
