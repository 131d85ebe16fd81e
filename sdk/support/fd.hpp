#pragma once

// Descriptors. Header-only and free of libraries, because the guest helper uses it too.

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

namespace wfcore {

/// Owns a file descriptor.
class Fd {
public:
  Fd() = default;
  explicit Fd(int descriptor) : descriptor_(descriptor) {}
  Fd(Fd&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    other.close();
    return *this;
  }
  ~Fd() { close(); }

  int get() const { return descriptor_; }
  int release() { return std::exchange(descriptor_, -1); }
  explicit operator bool() const { return descriptor_ >= 0; }
  void close() {
    if (descriptor_ >= 0) {
      ::close(std::exchange(descriptor_, -1));
    }
  }

private:
  int descriptor_ = -1;
};

/// Returns `result`, or throws std::system_error if it is negative.
template <class Result>
Result checked(Result result, const char* action) {
  if (result < 0) {
    throw std::system_error(errno, std::generic_category(), action);
  }
  return result;
}

struct Pipe {
  Fd read;
  Fd write;
};

inline Pipe make_pipe() {
  std::array<int, 2> ends{};
  checked(::pipe2(ends.data(), O_CLOEXEC), "pipe");
  return {Fd(ends[0]), Fd(ends[1])};
}

inline std::pair<Fd, Fd> make_socket_pair() {
  std::array<int, 2> ends{};
  checked(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "socketpair");
  return {Fd(ends[0]), Fd(ends[1])};
}

/// Appends, so that several writers do not overwrite each other.
inline Fd make_memory_file() {
  Fd file(checked(::memfd_create("wfcore", MFD_CLOEXEC), "memfd_create"));
  ::fcntl(file.get(), F_SETFL, O_APPEND);
  return file;
}

inline void set_nonblocking(int descriptor) {
  ::fcntl(descriptor, F_SETFL, ::fcntl(descriptor, F_GETFL) | O_NONBLOCK);
}

/// Whether a failed read or write should just be tried again later.
inline bool would_block() {
  return errno == EAGAIN || errno == EINTR;
}

/// Blocks until all is written. False, with errno set, if that cannot be done.
inline bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(::write(descriptor, bytes.data(), bytes.size()));
    if (count < 0) {
      return false;
    }
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
  return true;
}

/// Room for one read.
class ReadBuffer {
public:
  /// Empty at the end of the input, on an error, and if the read would block; see ended().
  std::string_view read(int descriptor, std::size_t most = capacity) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(::read(descriptor, bytes_.data(), most < capacity ? most : capacity));
    ended_ = count == 0 || (count < 0 && !would_block());
    return {bytes_.data(), count > 0 ? static_cast<std::size_t>(count) : 0};
  }
  bool ended() const { return ended_; }

private:
  static constexpr std::size_t capacity = 65536;
  std::array<char, capacity> bytes_;
  bool ended_ = false;
};

/// Blocks until the input ends or fails.
inline std::string read_to_end(int descriptor) {
  std::string bytes;
  for (ReadBuffer buffer; !buffer.ended();) {
    bytes += buffer.read(descriptor);
  }
  return bytes;
}

} // namespace wfcore
