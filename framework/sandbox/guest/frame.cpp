#include "sandbox/guest/frame.hpp"

#include <charconv>

namespace wfcore {
namespace {

constexpr std::size_t word_size = 4;
constexpr std::size_t header_size = 1 + 2 * word_size;
constexpr std::size_t piece_size = 65536;

void append_word(std::string& bytes, std::size_t word) {
  for (std::size_t index = 0; index < word_size; ++index) {
    bytes += static_cast<char>(word >> (8 * index));
  }
}

std::uint32_t read_word(std::string_view bytes) {
  std::uint32_t word = 0;
  for (std::size_t index = 0; index < word_size; ++index) {
    word |= std::uint32_t{static_cast<unsigned char>(bytes[index])} << (8 * index);
  }
  return word;
}

template <class Number>
Number parse_unsigned(std::string_view text) {
  Number number = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (failure != std::errc() || end != text.data() + text.size()) {
    throw ProtocolError("a number is malformed");
  }
  return number;
}

} // namespace

std::string encode_frame(FrameType type, std::uint32_t stream, std::string_view payload) {
  std::string bytes(1, static_cast<char>(type));
  append_word(bytes, stream);
  append_word(bytes, payload.size());
  return bytes.append(payload);
}

std::string pack_fields(const std::vector<std::string>& fields) {
  std::string payload;
  for (const std::string& field : fields) {
    append_word(payload, field.size());
    payload += field;
  }
  return payload;
}

std::vector<std::string> unpack_fields(std::string_view payload, std::size_t at_least) {
  std::vector<std::string> fields;
  while (payload.size() >= word_size && read_word(payload) <= payload.size() - word_size) {
    fields.emplace_back(payload.substr(word_size, read_word(payload)));
    payload.remove_prefix(word_size + fields.back().size());
  }
  if (!payload.empty() || fields.size() < at_least) {
    throw ProtocolError("a frame's fields are malformed");
  }
  return fields;
}

std::uint32_t parse_count(std::string_view text) {
  return parse_unsigned<std::uint32_t>(text);
}

std::uint64_t parse_offset(std::string_view text) {
  return parse_unsigned<std::uint64_t>(text);
}

void FrameDecoder::feed(std::string_view bytes) {
  bytes_.erase(0, std::exchange(used_, 0));
  bytes_.append(bytes);
}

std::optional<Frame> FrameDecoder::next() {
  const std::string_view rest = std::string_view(bytes_).substr(used_);
  if (rest.size() < header_size) {
    return std::nullopt;
  }
  const std::size_t size = read_word(rest.substr(1 + word_size));
  if (size > max_frame_payload) {
    throw ProtocolError("a frame is larger than 4 MiB");
  }
  if (rest.size() < header_size + size) {
    return std::nullopt;
  }
  used_ += header_size + size;
  return Frame{static_cast<FrameType>(rest[0]), read_word(rest.substr(1)),
               std::string(rest.substr(header_size, size))};
}

bool FrameStream::send(FrameType type, std::string_view payload) {
  queued_ += encode_frame(type, 0, payload);
  return flush();
}

void FrameStream::queue(FrameType type, std::string_view payload) {
  queued_ += encode_frame(type, 0, payload);
  if (queued_.size() >= piece_size) {
    flush();
  }
}

void FrameStream::queue_data(std::string_view bytes) {
  for (; !bytes.empty(); bytes.remove_prefix(std::min(piece_size, bytes.size()))) {
    queue(FrameType::data, bytes.substr(0, piece_size));
  }
}

bool FrameStream::flush() {
  return write_all(fd(), std::exchange(queued_, ""));
}

bool FrameStream::fill() {
  ReadBuffer buffer;
  decoder_.feed(buffer.read(fd()));
  return !buffer.ended();
}

std::optional<Frame> FrameStream::receive() {
  std::optional<Frame> frame = buffered();
  while (!frame && fill()) {
    frame = buffered();
  }
  return frame;
}

} // namespace wfcore
