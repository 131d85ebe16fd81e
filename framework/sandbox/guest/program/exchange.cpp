#include "sandbox/guest/program/detached.hpp"
#include "sandbox/guest/tcp.hpp"

#include <thread>

namespace wfcore {
namespace {

using namespace std::chrono_literals;
using Instant = std::chrono::steady_clock::time_point;

Instant instant() {
  return std::chrono::steady_clock::now();
}

/// Waits for a guest that is still starting. Empty if it has died, which leaves its socket behind.
Fd find_guest(const std::string& path, Instant deadline) {
  for (int refusals = 0; refusals < 50; std::this_thread::sleep_for(10ms)) {
    try {
      return connect_at(path);
    } catch (const std::system_error& error) {
      if (error.code() == std::errc::connection_refused) {
        ++refusals;
      } else if (instant() >= deadline) {
        throw;
      }
    }
  }
  return {};
}

/// The piece itself, or after "@" the file that holds it.
Piece given_piece(const std::string& text) {
  if (!text.starts_with('@')) {
    const std::optional<Piece> piece = piece_from_text(text);
    return piece ? *piece : throw ProtocolError("the argument arrived changed");
  }
  const char* path = text.c_str() + 1;
  const Fd file(checked(::open(path, O_RDONLY | O_CLOEXEC), path));
  ::unlink(path);
  return unpack_piece(read_to_end(file.get()));
}

void send_piece(FrameStream& stream, const Piece& piece) {
  constexpr std::size_t step = 65536;
  stream.queue(FrameType::open);
  std::size_t done = 0;
  do {
    stream.queue(FrameType::data,
                 pack_piece({piece.offset + done, piece.received, piece.bytes.substr(done, step)}));
    done += step;
  } while (done < piece.bytes.size());
  stream.flush();
}

/// Collects the guest's answer to one piece.
class Answer {
public:
  Answer(const Piece& given, std::size_t most, Instant deadline)
      : given_(given), most_(most), deadline_(deadline), piece_{given.received, 0} {}

  void take(const Piece& more) {
    heard_ = true;
    piece_.received = more.received;
    if (more.offset > piece_.end() && piece_.bytes.empty()) {
      piece_.offset = more.offset; // a later exchange has confirmed more
    }
    if (more.offset <= piece_.end() && more.end() > piece_.end()) {
      first_ = piece_.bytes.empty() ? instant() : first_;
      latest_ = instant();
      piece_.bytes.append(more.bytes, piece_.end() - more.offset, most_ - piece_.bytes.size());
    }
  }

  /// When to print it, unless more comes.
  Instant due() const {
    if (heard_ && piece_.received < given_.offset) {
      return {}; // the host must learn of the gap
    }
    if (piece_.bytes.empty() || piece_.received < given_.end()) {
      return deadline_;
    }
    return piece_.bytes.size() == most_
               ? Instant()
               : std::min({deadline_, first_ + longest_gathering,
                           latest_ + gathering_pause(piece_.bytes.size())});
  }

  const Piece& piece() const { return piece_; }

private:
  const Piece& given_;
  std::size_t most_;
  Instant deadline_;
  Piece piece_;
  bool heard_ = false;
  Instant first_;
  Instant latest_;
};

/// In lines, since some services read a command's output by lines of a limited length.
void print_piece(const Piece& piece) {
  constexpr std::size_t line = 4000;
  const std::string text = piece_as_text(piece);
  std::string lines;
  for (std::size_t start = 0; start < text.size(); start += line) {
    lines.append(text, start, line).append("\n");
  }
  write_all(STDOUT_FILENO, lines);
}

} // namespace

void exchange(const std::string& path, std::chrono::milliseconds patience, std::size_t most,
              const std::string& text) {
  const Instant deadline = instant() + patience;
  const Piece given = given_piece(text);
  FrameStream stream(find_guest(path, deadline));
  if (stream.fd() < 0) {
    write_all(STDOUT_FILENO, std::string(guest_is_gone) + "\n");
    return;
  }
  send_piece(stream, given);
  Answer answer(given, most, deadline);
  for (bool open = true; open && instant() < answer.due();) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(answer.due() - instant());
    pollfd event{stream.fd(), POLLIN, 0};
    open = ::poll(&event, 1, static_cast<int>(std::max(left, 0ms).count())) <= 0 || stream.fill();
    while (const auto frame = stream.buffered()) {
      answer.take(unpack_piece(frame->payload));
    }
  }
  print_piece(answer.piece());
}

void dismiss(const std::string& path) {
  FrameStream stream(connect_at(path));
  stream.queue(FrameType::open);
  stream.send(FrameType::end);
  read_to_end(stream.fd());
}

} // namespace wfcore
