#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace wfcore {

/// One block of a text/event-stream. A block of comments, or of an id alone, has no data.
struct ServerEvent {
  std::string text; ///< The bytes as they arrived, with the blank line at the end.
  std::string type;
  std::string data; ///< The data lines, joined by line breaks.
  std::optional<std::string> id;
  std::optional<std::uint64_t> retry_ms;
};

/// Cuts server-sent events out of bytes that arrive in any pieces. Lines end in LF, CRLF or CR.
class EventStreamParser {
public:
  void feed(std::string_view bytes);
  /// Nothing until the blank line after the event has arrived.
  std::optional<ServerEvent> next();
  /// The bytes that no event has taken yet, for callers that bound them.
  std::size_t held() const { return buffer_.size() - event_start_; }

private:
  void take_field(std::string_view line);

  std::string buffer_;
  std::size_t event_start_ = 0;
  std::size_t line_start_ = 0;
  std::size_t scanned_ = 0;
  bool after_cr_ = false;
  bool first_line_ = true;
  ServerEvent event_;
};

} // namespace wfcore
