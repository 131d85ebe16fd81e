#include "sandbox/guest/multiplexer.hpp"

#include <algorithm>

namespace wfcore {
namespace {

constexpr std::size_t fixed_events = 3;
/// Far more than full windows on every stream that is served; only a peer that never reads gets
/// here.
constexpr std::size_t max_outbound = std::size_t{16} << 20;
/// What the windows of all streams together may grow by.
constexpr std::size_t max_growth = 2 * Multiplexer::max_window;

Multiplexer::Side opener_of(std::uint32_t id) {
  return static_cast<Multiplexer::Side>(id % 2);
}

} // namespace

Multiplexer::Multiplexer(Side side, int in, int out, std::function<Fd()> accept)
    : side_(side), in_(in), out_(out), accept_(std::move(accept)),
      next_id_(static_cast<std::uint32_t>(side)) {
  set_nonblocking(in_);
  set_nonblocking(out_);
}

std::size_t Multiplexer::count_opened_by(Side side) const {
  return static_cast<std::size_t>(
      std::count_if(streams_.begin(), streams_.end(),
                    [side](auto& entry) { return opener_of(entry.first) == side; }));
}

void Multiplexer::open(Fd socket) {
  if (socket && count_opened_by(side_) < max_streams) {
    set_nonblocking(socket.get());
    streams_.emplace(next_id_, Stream{std::move(socket)});
    outbound_ += encode_frame(FrameType::open, next_id_);
    next_id_ += 2;
  }
}

std::vector<pollfd> Multiplexer::wanted_events(int watched) const {
  std::vector<pollfd> events{
      {in_, POLLIN, 0}, {outbound_.empty() ? -1 : out_, POLLOUT, 0}, {watched, POLLIN, 0}};
  for (const auto& [id, stream] : streams_) {
    const bool reads = !stream.sent_end && stream.credit > 0 && outbound_.size() < window;
    const int wanted = (reads ? POLLIN : 0) | (stream.inbound.empty() ? 0 : POLLOUT);
    events.push_back({wanted != 0 ? stream.socket.get() : -1, static_cast<short>(wanted), 0});
  }
  return events;
}

void Multiplexer::run(int watched, const std::function<bool()>& on_readable) {
  while (write_link()) {
    std::vector<pollfd> events = wanted_events(watched);
    ::poll(events.data(), events.size(), -1);
    auto event = events.begin() + fixed_events;
    for (auto& [id, stream] : streams_) {
      if ((event->events & POLLIN) != 0 && (event->revents & ~POLLOUT) != 0) {
        read_socket(id, stream);
      }
      ++event;
    }
    const bool link_open = events[0].revents == 0 || read_link();
    for (auto& [id, stream] : streams_) {
      write_socket(id, stream);
    }
    std::erase_if(streams_,
                  [](auto& entry) { return entry.second.sent_end && entry.second.passed_end; });
    if (!link_open || (events[2].revents != 0 && !on_readable())) {
      return;
    }
  }
}

bool Multiplexer::read_link() {
  decoder_.feed(buffer_.read(in_));
  const bool open = !buffer_.ended();
  while (const auto frame = decoder_.next()) {
    take(*frame);
  }
  return open;
}

bool Multiplexer::write_link() {
  if (outbound_.empty()) {
    return true;
  }
  if (outbound_.size() > max_outbound) {
    throw ProtocolError("the other side does not read");
  }
  const ssize_t count = ::write(out_, outbound_.data(), outbound_.size());
  if (count < 0) {
    return would_block();
  }
  outbound_.erase(0, static_cast<std::size_t>(count));
  return true;
}

void Multiplexer::take(const Frame& frame) {
  const auto found = streams_.find(frame.stream);
  if (frame.type == FrameType::open) {
    // Twice the limit, because a stream ends a little later on one side than on the other.
    const Side opener = opener_of(frame.stream);
    if (opener == side_ || found != streams_.end() || count_opened_by(opener) >= 2 * max_streams) {
      throw ProtocolError("a stream was opened against the rules");
    }
    Fd socket = accept_();
    set_nonblocking(socket.get());
    streams_.emplace(frame.stream, Stream{std::move(socket)});
    return;
  }
  if (found == streams_.end()) {
    return;
  }
  Stream& stream = found->second;
  if (frame.type == FrameType::credit) {
    stream.credit = std::min(max_window, stream.credit + parse_count(frame.payload));
  } else if (frame.type == FrameType::end) {
    stream.received_end = true;
  } else if (frame.type == FrameType::data &&
             stream.inbound.size() + frame.payload.size() <= stream.granted) {
    stream.inbound.append(frame.payload);
  } else {
    throw ProtocolError("a frame is of no known type, or overruns its window");
  }
}

void Multiplexer::read_socket(std::uint32_t id, Stream& stream) {
  const std::string_view bytes = buffer_.read(stream.socket.get(), stream.credit);
  if (!bytes.empty()) {
    stream.credit -= bytes.size();
    outbound_ += encode_frame(FrameType::data, id, bytes);
  } else if (buffer_.ended()) {
    stream.sent_end = true;
    outbound_ += encode_frame(FrameType::end, id);
  }
}

void Multiplexer::give_credit(std::uint32_t id, Stream& stream) {
  std::size_t grown = 0;
  for (const auto& [other_id, other] : streams_) {
    grown += other.granted - window;
  }
  const bool keeps_up = stream.inbound.size() < stream.granted / 2;
  const std::size_t growth =
      keeps_up ? std::min({3 * stream.owed, max_window - stream.granted, max_growth - grown}) : 0;
  stream.granted += growth;
  outbound_ +=
      encode_frame(FrameType::credit, id, std::to_string(std::exchange(stream.owed, 0) + growth));
}

void Multiplexer::write_socket(std::uint32_t id, Stream& stream) {
  if (!stream.inbound.empty()) {
    const ssize_t count = ::send(stream.socket.get(), stream.inbound.view().data(),
                                 stream.inbound.size(), MSG_NOSIGNAL);
    if (count < 0 && would_block()) {
      return;
    }
    // Bytes for a socket that has closed are dropped, so that their sender can finish.
    const std::size_t passed = count < 0 ? stream.inbound.size() : static_cast<std::size_t>(count);
    stream.inbound.drop(passed);
    // In batches, since a frame of its own wakes the other side. That keeps most of its window.
    if (stream.owed += passed; stream.owed >= window / 4) {
      give_credit(id, stream);
    }
  }
  if (stream.inbound.empty() && stream.received_end && !stream.passed_end) {
    ::shutdown(stream.socket.get(), SHUT_WR);
    stream.passed_end = true;
  }
}

} // namespace wfcore
