// What the worker does with folders from a guest that lies.

#include "kit/kit.hpp"

#include "sandbox/folders.hpp"

using namespace wfcore;
using namespace wfcore::test;

namespace {

std::string entry(FrameType type, const std::string& path, const std::string& detail) {
  return encode_frame(type, 0, pack_fields({path, detail}));
}

Strings receive(const std::string& frames, const fs::path& target) {
  auto [ours, theirs] = make_socket_pair();
  write_all(theirs.get(), frames + encode_frame(FrameType::done, 0));
  FrameStream stream(std::move(ours));
  return receive_folder(stream, target);
}

} // namespace

TEST_CASE("a path that leaves the folder is refused, and nothing is left") {
  const TempDir host;
  for (const std::string& path : Strings{"../escaped", "a/../../escaped", host / "escaped", ""}) {
    const std::string frames =
        entry(FrameType::folder, "a", "493") + entry(FrameType::file, path, "420");
    CHECK_CONTAINS(error_of([&] { receive(frames, host / "out"); }).what(),
                   "not inside the folder");
    CHECK(fs::is_empty(host.path()));
  }
}

TEST_CASE("a file cannot be written through a link") {
  const TempDir host;
  CHECK_THROWS(
      receive(entry(FrameType::link, "up", "..") + entry(FrameType::file, "up/escaped", "420"),
              host / "out"));
  CHECK(fs::is_empty(host.path()));
}

TEST_CASE("links that lead outside only together are left out") {
  const TempDir host;
  const Strings left_out =
      receive(entry(FrameType::folder, "a", "493") + entry(FrameType::link, "a/top", "..") +
                  entry(FrameType::link, "over", "a/top/..") +
                  entry(FrameType::link, "a/top/under", "../.."),
              host / "out");
  CHECK(left_out == Strings{"over", "a/top/under"});
  CHECK(fs::is_symlink(host / "out/a/top"));
}

TEST_CASE("a file never comes out with the set-user-id bit") {
  const TempDir host;
  receive(entry(FrameType::file, "program", std::to_string(04755)), host / "out");
  CHECK(fs::status(host / "out/program").permissions() == fs::perms{0755});
}
