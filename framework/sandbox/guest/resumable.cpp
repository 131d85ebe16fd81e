#include "sandbox/guest/resumable.hpp"

#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/binary_from_base64.hpp>
#include <boost/archive/iterators/transform_width.hpp>

#include <algorithm>
#include <cctype>

namespace wfcore {
namespace {

namespace iterators = boost::archive::iterators;

constexpr std::size_t max_unconfirmed = std::size_t{32} << 20;
constexpr std::size_t bytes_in_a_frame = 65536;
constexpr std::string_view text_start = "wfcore-piece-";
constexpr std::string_view text_end = "-wfcore-end";

} // namespace

std::string pack_piece(const Piece& piece) {
  return pack_fields({std::to_string(piece.offset), std::to_string(piece.received), piece.bytes});
}

Piece unpack_piece(std::string_view payload) {
  std::vector<std::string> fields = unpack_fields(payload, 3);
  return {parse_offset(fields[0]), parse_offset(fields[1]), std::move(fields[2])};
}

std::string piece_as_text(const Piece& piece) {
  using Encoder = iterators::base64_from_binary<iterators::transform_width<const char*, 6, 8>>;
  // Whole groups of three bytes need no padding. The frame knows where its payload ends.
  std::string bytes = encode_frame(FrameType::data, 0, pack_piece(piece));
  bytes.resize((bytes.size() + 2) / 3 * 3);
  std::string text(text_start);
  text.append(Encoder(bytes.data()), Encoder(bytes.data() + bytes.size()));
  return text.append(text_end);
}

std::optional<Piece> piece_from_text(std::string_view text) {
  using Decoder = iterators::transform_width<iterators::binary_from_base64<const char*>, 8, 6>;
  std::string packed(text);
  std::erase_if(packed, [](unsigned char letter) { return std::isspace(letter) != 0; });
  const std::size_t start = packed.find(text_start);
  const std::size_t end = packed.find(text_end, start);
  const std::size_t first = start + text_start.size();
  if (end == std::string::npos || end < first || (end - first) % 4 != 0) {
    return std::nullopt;
  }
  try {
    const std::string bytes(Decoder(packed.data() + first), Decoder(packed.data() + end));
    FrameDecoder decoder;
    decoder.feed(bytes);
    const std::optional<Frame> frame = decoder.next();
    // More than the padding means that other output fell into it.
    if (frame && bytes.size() - frame->payload.size() < encode_frame(frame->type, 0).size() + 3) {
      return unpack_piece(frame->payload);
    }
    return std::nullopt;
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

bool has_part_of_piece(std::string_view text) {
  return text.find(text_start) != std::string_view::npos ||
         text.find(text_end) != std::string_view::npos;
}

pollfd ResumableStream::wanted() const {
  // A hang-up is reported even if nothing is asked for.
  return {ended() ? -1 : local_.get(),
          static_cast<short>(kept_.size() < max_unconfirmed ? POLLIN : 0), 0};
}

void ResumableStream::fill() {
  for (pollfd event = wanted(); ::poll(&event, 1, 0) > 0; event = wanted()) {
    kept_.append(buffer_.read(local_.get()));
  }
}

Piece ResumableStream::piece(std::uint64_t offset, std::size_t most) const {
  offset = std::max(offset, confirmed_);
  return {offset, received_, std::string(kept_.view().substr(offset - confirmed_, most))};
}

void ResumableStream::take(const Piece& piece) {
  if (piece.received > produced()) {
    throw ProtocolError("more was confirmed than was sent");
  }
  if (piece.received > confirmed_) {
    kept_.drop(piece.received - confirmed_);
    confirmed_ = piece.received;
  }
  if (piece.offset <= received_ && piece.end() > received_) {
    // This does not wait for long: a multiplexer always reads its link.
    write_all(local_.get(), std::string_view(piece.bytes).substr(received_ - piece.offset));
    received_ = piece.end();
  }
}

LinkConnection::LinkConnection(ResumableStream& stream, Fd socket, FrameDecoder arrived)
    : stream_(stream), socket_(std::move(socket)), decoder_(std::move(arrived)) {
  set_nonblocking(socket_.get());
}

pollfd LinkConnection::wanted() const {
  const bool writes =
      !outbound_.empty() || std::max(sent_, stream_.confirmed()) < stream_.produced();
  return {socket_.get(), static_cast<short>(POLLIN | (writes ? POLLOUT : 0)), 0};
}

void LinkConnection::queue_piece() {
  const auto now = std::chrono::steady_clock::now();
  const Piece piece = stream_.piece(sent_, bytes_in_a_frame);
  if (!piece.bytes.empty() || piece.received != told_received_ || now - last_sent_ >= heartbeat) {
    outbound_.append(encode_frame(FrameType::data, 0, pack_piece(piece)));
    sent_ = piece.end();
    told_received_ = piece.received;
    last_sent_ = now;
  }
}

bool LinkConnection::step() {
  ReadBuffer buffer;
  decoder_.feed(buffer.read(socket_.get()));
  while (const auto frame = decoder_.next()) {
    last_heard_ = std::chrono::steady_clock::now();
    if (frame->type == FrameType::end) {
      heard_end_ = true;
    } else {
      stream_.take(unpack_piece(frame->payload));
    }
  }
  if (outbound_.empty()) {
    queue_piece();
  }
  if (!outbound_.empty()) {
    // After a failure there may still be bytes to read, and their end ends the connection.
    const ssize_t count =
        ::send(socket_.get(), outbound_.view().data(), outbound_.size(), MSG_NOSIGNAL);
    outbound_.drop(count > 0 ? static_cast<std::size_t>(count) : 0);
  }
  return !buffer.ended();
}

} // namespace wfcore
