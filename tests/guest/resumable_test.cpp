#include "kit/kit.hpp"

#include "sandbox/guest/resumable.hpp"

using namespace wfcore;

TEST_CASE("a link passes on each byte once, whatever is lost or repeated") {
  auto [local, reader] = make_socket_pair();
  {
    ResumableStream stream(std::move(local));
    for (const Piece& piece : std::vector<Piece>{
             {0, 0, "ab"}, {4, 0, "ef"}, {0, 0, "ab"}, {1, 0, "bcd"}, {0, 0, "a"}, {4, 0, "ef"}}) {
      stream.take(piece);
    }
    CHECK(stream.received() == 6);
  }
  CHECK(read_to_end(reader.get()) == "abcdef");
}

TEST_CASE("a link keeps what is not confirmed, and no more can be confirmed") {
  auto [local, writer] = make_socket_pair();
  ResumableStream stream(std::move(local));
  write_all(writer.get(), "abcdef");
  stream.fill();
  stream.take({.received = 2});
  stream.take({.received = 1});
  CHECK(stream.piece(0, 3).offset == 2);
  CHECK(stream.piece(0, 3).bytes == "cde");
  CHECK_THROWS_AS(stream.take({.received = 7}), ProtocolError);
}

TEST_CASE("a piece is found among other output, and never if it is cut or changed") {
  for (const std::string& bytes :
       {std::string(), std::string("\0\xff", 2), std::string(100, '~')}) {
    const std::string text = piece_as_text({1ULL << 40, 7, bytes});
    const auto found =
        piece_from_text("motd\n" + text.substr(0, 20) + "\r\n" + text.substr(20) + "$");
    CHECK(found.value().offset == 1ULL << 40);
    CHECK(found.value().bytes == bytes);
    for (std::size_t cut = 1; cut < text.size(); ++cut) {
      CHECK_FALSE(piece_from_text(text.substr(0, cut)));
      CHECK_FALSE(piece_from_text(text.substr(cut)));
      CHECK_FALSE(piece_from_text(text.substr(0, cut) + "warn" + text.substr(cut)));
    }
  }
}
