#pragma once

// The link to a detached guest. It outlives the calls or connections that carry it: each end keeps
// what it has sent until the other confirms it, and ignores what it gets twice.

#include "sandbox/guest/byte_queue.hpp"
#include "sandbox/guest/frame.hpp"

#include <poll.h>

#include <chrono>

namespace wfcore {

/// Holds the secret of a guest that listens on a port.
inline constexpr const char* link_secret_variable = "WF_LINK_SECRET";
/// What `wf-guest exchange` prints in place of a piece if the guest has died.
inline constexpr std::string_view guest_is_gone = "wfcore-guest-gone";

/// A part of one direction of the link, which also confirms the other direction.
struct Piece {
  std::uint64_t offset = 0;   ///< Of the first byte, from the start of the link.
  std::uint64_t received = 0; ///< How many bytes its sender has got.
  std::string bytes{};

  std::uint64_t end() const { return offset + bytes.size(); }
};

/// A call costs a round trip, so both ends gather bytes until they pause for this long. A few bytes
/// only open or close a stream, and more usually follow.
inline std::chrono::milliseconds gathering_pause(std::size_t bytes) {
  return std::chrono::milliseconds(bytes <= 18 ? 100 : 8);
}
inline constexpr std::chrono::milliseconds longest_gathering{100};

std::string pack_piece(const Piece& piece);
/// Throws ProtocolError.
Piece unpack_piece(std::string_view payload);

/// Base64 between two marks, so that it can be found among other output.
std::string piece_as_text(const Piece& piece);
/// Nothing unless `text` holds a whole piece. White space is ignored.
std::optional<Piece> piece_from_text(std::string_view text);
/// Whether `text` holds the start or the end of a piece, as after a cap on output.
bool has_part_of_piece(std::string_view text);

/// One end of the link. The multiplexer is at the other end of `local`.
class ResumableStream {
public:
  explicit ResumableStream(Fd local) : local_(std::move(local)) {}

  /// What to poll before fill(). Nothing is read while too much is unconfirmed.
  pollfd wanted() const;
  void fill();
  /// Whether the multiplexer has gone.
  bool ended() const { return buffer_.ended(); }

  std::uint64_t produced() const { return confirmed_ + kept_.size(); }
  std::uint64_t confirmed() const { return confirmed_; }
  std::uint64_t received() const { return received_; }

  /// Up to `most` bytes from `offset`, or from confirmed() if that is later.
  Piece piece(std::uint64_t offset, std::size_t most) const;
  /// Bytes after a gap are dropped, and will come again. Throws ProtocolError.
  void take(const Piece& piece);

private:
  Fd local_;
  ReadBuffer buffer_;
  ByteQueue kept_;
  std::uint64_t confirmed_ = 0;
  std::uint64_t received_ = 0;
};

/// One connection that carries a ResumableStream, as `data` frames of pieces. The host begins it
/// with an `open` frame that holds the secret, and sends `end` to end the guest.
class LinkConnection {
public:
  /// An idle connection still sends this often, so that silence means that it is lost.
  static constexpr std::chrono::milliseconds heartbeat{1000};

  /// `arrived` holds what was read from the socket already.
  LinkConnection(ResumableStream& stream, Fd socket, FrameDecoder arrived = {});

  pollfd wanted() const;
  /// Reads and writes what it can without waiting. False once the connection has ended. Throws
  /// ProtocolError.
  bool step();

  void say_end() { outbound_.append(encode_frame(FrameType::end, 0)); }
  bool heard_end() const { return heard_end_; }
  /// When the last frame came; the clock's epoch if none has.
  std::chrono::steady_clock::time_point last_heard() const { return last_heard_; }

private:
  void queue_piece();

  ResumableStream& stream_;
  Fd socket_;
  FrameDecoder decoder_;
  ByteQueue outbound_;
  std::uint64_t sent_ = 0;
  std::uint64_t told_received_ = 0;
  std::chrono::steady_clock::time_point last_sent_;
  std::chrono::steady_clock::time_point last_heard_;
  bool heard_end_ = false;
};

} // namespace wfcore
