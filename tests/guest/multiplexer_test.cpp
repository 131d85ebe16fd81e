#include "kit/kit.hpp"

#include "sandbox/guest/multiplexer.hpp"

#include <future>
#include <thread>

using namespace wfcore;

namespace {

/// Runs the host's side against bytes that a guest might send.
void host_reads(const std::string& bytes) {
  auto [ours, theirs] = make_socket_pair();
  const std::jthread sender([&, &socket = theirs] {
    write_all(socket.get(), bytes);
    ::shutdown(socket.get(), SHUT_WR);
  });
  const Fd link = std::move(ours);
  std::vector<Fd> never_read;
  Multiplexer(Multiplexer::Side::host, link.get(), link.get(), [&] {
    auto [near, far] = make_socket_pair();
    never_read.push_back(std::move(far));
    return std::move(near);
  }).run(-1, nullptr);
}

} // namespace

TEST_CASE("frames come out whole however the bytes are cut") {
  const std::vector<std::string> fields{"", std::string("a\0b", 3), "c"};
  const std::string bytes =
      encode_frame(FrameType::run, 7, pack_fields(fields)) + encode_frame(FrameType::end, 7);
  for (std::size_t cut = 0; cut < bytes.size(); ++cut) {
    FrameDecoder decoder;
    std::vector<Frame> frames;
    for (const std::string& piece : {bytes.substr(0, cut), bytes.substr(cut)}) {
      for (decoder.feed(piece); auto frame = decoder.next();) {
        frames.push_back(*frame);
      }
    }
    REQUIRE(frames.size() == 2);
    CHECK(unpack_fields(frames[0].payload, 3) == fields);
  }
}

TEST_CASE("a guest that breaks the rules ends the link") {
  const std::string open = encode_frame(FrameType::open, 1);
  CHECK_NOTHROW(host_reads(open + encode_frame(FrameType::data, 1, "x")));
  CHECK_THROWS_AS(host_reads(open + open), ProtocolError);
  CHECK_THROWS_AS(host_reads(encode_frame(FrameType::open, 2)), ProtocolError);
  CHECK_THROWS_AS(host_reads(open + encode_frame(FrameType::credit, 1, "-1")), ProtocolError);
  CHECK_THROWS_AS(host_reads(open + encode_frame(FrameType::data, 1,
                                                 std::string(Multiplexer::window + 1, 'x'))),
                  ProtocolError);
  CHECK_THROWS_AS(host_reads(std::string(9, '\xff')), ProtocolError);
}

TEST_CASE("a stream that nobody reads does not hold up another") {
  auto [host_link, guest_link] = make_socket_pair();
  auto [stalled, stalled_far] = make_socket_pair();
  auto [flowing, flowing_far] = make_socket_pair();
  std::array<std::pair<Fd, Fd>, 2> accepted{make_socket_pair(), make_socket_pair()};
  const Pipe stop = make_pipe();
  std::size_t count = 0;
  Multiplexer host(Multiplexer::Side::host, host_link.get(), host_link.get(), nullptr);
  Multiplexer guest(Multiplexer::Side::guest, guest_link.get(), guest_link.get(),
                    [&] { return std::move(accepted.at(count++).first); });
  host.open(std::move(stalled_far));
  host.open(std::move(flowing_far));
  const std::string bytes(8 * Multiplexer::window, 'x');
  const auto send = [&bytes](int socket) {
    write_all(socket, bytes);
    ::shutdown(socket, SHUT_WR);
  };
  const auto carry = [&stop](Multiplexer* link) {
    link->run(stop.read.get(), [] { return false; });
  };
  const std::array threads{std::jthread(carry, &host), std::jthread(carry, &guest),
                           std::jthread(send, stalled.get()), std::jthread(send, flowing.get())};
  for (const std::size_t stream : {1, 0}) {
    std::string received;
    for (ReadBuffer buffer; !buffer.ended();) {
      received += buffer.read(accepted.at(stream).second.get());
    }
    CHECK(received.size() == bytes.size());
  }
  write_all(stop.write.get(), "x");
}

TEST_CASE("a window grows while its reader keeps up") {
  auto [link, far] = make_socket_pair();
  auto [near, reader] = make_socket_pair();
  const std::jthread reading([&, &socket = reader] { read_to_end(socket.get()); });
  const std::jthread carrying([&, &ours = link, &socket = near] {
    Multiplexer(Multiplexer::Side::host, ours.get(), ours.get(), [&] {
      return std::move(socket);
    }).run(-1, nullptr);
  });
  FrameStream guest(std::move(far));
  write_all(guest.fd(), encode_frame(FrameType::open, 1));
  const std::string quarter(Multiplexer::window / 4, 'x');
  write_all(guest.fd(), encode_frame(FrameType::data, 1, quarter));
  CHECK(parse_count(guest.receive().value().payload) == 4 * quarter.size());
}
