#pragma once

#include <string>
#include <string_view>

namespace wfcore {

/// Bytes that leave at the front without moving the rest each time.
class ByteQueue {
public:
  std::string_view view() const { return std::string_view(bytes_).substr(start_); }
  std::size_t size() const { return bytes_.size() - start_; }
  bool empty() const { return size() == 0; }

  void append(std::string_view more) { bytes_.append(more); }
  void drop(std::size_t count) {
    start_ += count;
    if (start_ >= size()) {
      bytes_.erase(0, start_);
      start_ = 0;
    }
  }

private:
  std::string bytes_;
  std::size_t start_ = 0;
};

} // namespace wfcore
