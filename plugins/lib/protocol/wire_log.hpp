#pragma once

#include <wfcore/json.hpp>

#include <deque>

namespace protocol {

/// The messages of a turn, for the evidence. Whatever shows an agent's text goes through here, so
/// that it is short, valid and without the key.
class WireLog {
public:
  explicit WireLog(std::string key) : key_(std::move(key)) {}

  void sent(std::string_view message) { add("> ", message); }
  void received(std::string_view message) { add("< ", message); }
  /// The last messages, which are then forgotten.
  std::string take();

  /// The start of a value, for an error's text.
  std::string shown(const wf::Json& value) const { return excerpt(value.dump(), 300); }

private:
  void add(const char* direction, std::string_view message);
  std::string excerpt(std::string_view text, std::size_t longest) const;

  std::string key_;
  std::deque<std::string> lines_;
  std::size_t dropped_ = 0;
};

} // namespace protocol
