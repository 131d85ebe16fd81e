#pragma once

#include "sandbox/guest/byte_queue.hpp"
#include "sandbox/guest/frame.hpp"

#include <poll.h>

#include <functional>
#include <map>

namespace wfcore {

/// Carries many sockets over one pair of descriptors. The same class runs at both ends, on one
/// thread. Each stream has a window, so a stalled one neither blocks the others nor fills memory.
/// A window grows while its reader keeps up, so that a long round trip does not limit the rate.
class Multiplexer {
public:
  enum class Side : std::uint32_t { host, guest };
  static constexpr std::size_t window = std::size_t{256} << 10; ///< At first.
  static constexpr std::size_t max_window = std::size_t{16} << 20;
  /// The streams that one side may have open.
  static constexpr std::size_t max_streams = 256;

  /// `accept` gives the local socket for a stream that the other side opens.
  Multiplexer(Side side, int in, int out, std::function<Fd()> accept);

  /// Opens a stream for `socket`, or closes the socket if too many are open.
  void open(Fd socket);

  /// Runs until the link ends, or until `on_readable`, called when `watched` is, returns false.
  /// Throws ProtocolError.
  void run(int watched, const std::function<bool()>& on_readable);

private:
  struct Stream {
    Fd socket;
    ByteQueue inbound{};
    std::size_t granted = window; ///< The other side's window.
    std::size_t credit = window;
    std::size_t owed = 0; ///< Credit that the other side has earned and not yet been sent.
    bool sent_end = false;
    bool received_end = false;
    bool passed_end = false;
  };

  std::size_t count_opened_by(Side side) const;
  std::vector<pollfd> wanted_events(int watched) const;
  bool read_link();
  bool write_link();
  void take(const Frame& frame);
  void read_socket(std::uint32_t id, Stream& stream);
  void write_socket(std::uint32_t id, Stream& stream);
  void give_credit(std::uint32_t id, Stream& stream);

  Side side_;
  int in_;
  int out_;
  std::function<Fd()> accept_;
  std::uint32_t next_id_; ///< The host's are even and the guest's odd.
  std::map<std::uint32_t, Stream> streams_;
  FrameDecoder decoder_;
  std::string outbound_;
  ReadBuffer buffer_;
};

} // namespace wfcore
