#pragma once

#include "support/fd.hpp"

#include <mutex>
#include <thread>

namespace wfcore {

/// A pipe that never fills and keeps only its last bytes, for a stream that a sandbox can flood.
class OutputTail {
public:
  static constexpr std::size_t kept_bytes = 4096;

  OutputTail();
  OutputTail(const OutputTail&) = delete;
  OutputTail& operator=(const OutputTail&) = delete;
  ~OutputTail();

  /// The end to write to.
  const Fd& input() const { return pipe_.write; }
  /// The last bytes of all that was written before this call.
  std::string text() const;

private:
  void take_waiting() const;

  Pipe pipe_ = make_pipe();
  Pipe stop_ = make_pipe();
  mutable std::mutex mutex_;
  mutable std::string text_;
  std::thread reader_;
};

} // namespace wfcore
