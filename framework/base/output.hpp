#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace wfcore {

inline constexpr std::size_t default_output_limit = std::size_t{8} << 20;

/// What a program printed, up to a limit. Past it, the start and the end are kept.
class Output {
public:
  explicit Output(std::size_t limit = default_output_limit) : limit_(limit) {}

  void append(std::string_view bytes) {
    const std::size_t room = limit_ - start_.size();
    start_.append(bytes.substr(0, room));
    if (bytes.size() > room) {
      overflow_ += bytes.size() - room;
      end_.append(bytes.substr(room));
      end_.erase(0, end_.size() > end_limit ? end_.size() - end_limit : 0);
    }
  }

  /// Everything, unless cut().
  const std::string& text() const { return start_; }
  bool cut() const { return overflow_ > 0; }

  /// The last 64 KiB.
  std::string tail() const {
    const std::size_t wanted = end_limit - end_.size();
    return start_.substr(start_.size() > wanted ? start_.size() - wanted : 0) + end_;
  }

  /// For a person: says where it was cut.
  std::string marked() const {
    if (!cut()) {
      return start_;
    }
    return start_ + "\n[wfcore: cut at the limit of " + std::to_string(limit_) + " bytes; " +
           std::to_string(overflow_) + " more were printed, ending as follows]\n" + end_;
  }

private:
  static constexpr std::size_t end_limit = 65536;
  std::size_t limit_;
  std::size_t overflow_ = 0;
  std::string start_;
  std::string end_;
};

} // namespace wfcore
