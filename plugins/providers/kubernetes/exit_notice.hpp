#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace kubernetes {

/// kubectl appends "command terminated with exit code N" to a failed command's standard error, and
/// has no option against it. This takes it out, and holds back only bytes that may yet become it.
class ExitNotice {
public:
  /// Takes the next bytes, and returns those that are surely not the notice.
  std::string pass(std::string_view bytes) {
    held_ += bytes;
    std::size_t start = held_.size() - std::min(held_.size(), longest);
    while (!may_begin_notice(std::string_view(held_).substr(start))) {
      ++start;
    }
    std::string passed = held_.substr(0, start);
    held_.erase(0, start);
    return passed;
  }

  /// Whether the stream ended with the notice. If not, a failure is kubectl's own.
  bool reports(int code) const {
    return code != 0 && held_ == std::string(words) + std::to_string(code) + "\n";
  }
  const std::string& held() const { return held_; }

private:
  static constexpr std::string_view words = "command terminated with exit code ";
  static constexpr std::size_t longest = words.size() + 4;

  static bool may_begin_notice(std::string_view text) {
    if (!text.starts_with(words)) {
      return words.starts_with(text);
    }
    const std::size_t end = text.find_first_not_of("0123456789", words.size());
    return end == std::string_view::npos || text.substr(end) == "\n";
  }

  std::string held_;
};

} // namespace kubernetes
