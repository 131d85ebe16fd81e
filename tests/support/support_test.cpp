#include "kit/kit.hpp"

#include "base/digest.hpp"

#include <wfcore/spelling.hpp>

#include <unistd.h>

#include <limits>

using namespace wfcore;
using namespace wfcore::test;

TEST_CASE("JSON is always valid, with numbers as people write them") {
  CHECK(dump(json::array{0.7, 100.0, 1, std::numeric_limits<double>::infinity()}) ==
        "[0.7,100.0,1,null]");
  CHECK(parse_json(dump("cut \xe6\x97")) == "cut \xef\xbf\xbd");
  CHECK(dump_indented({{"a", json::array{1, 2}}}) == "{\n  \"a\": [\n    1,\n    2\n  ]\n}\n");
  CHECK_CONTAINS(error_of([] { parse_json(std::string(200, '[')); }).what(), "too deep");
}

TEST_CASE("text for a terminal holds no control characters") {
  CHECK(printable("a\x1b[2J\r\xc2\x9b é\n") == "a\\x1b[2J\\x0d\\x9b é\n");
  CHECK(shell_words({"a", "it's", "", "$x"}) == R"(a 'it'\''s' '' '$x')");
}

TEST_CASE("the nearest name is found for typing errors, case and short forms") {
  const Strings valid{"retries", "timeout_seconds", "evidence"};
  for (const char* typed : {"timeout", "Timeout_Seconds", "timout_secnds"}) {
    CHECK(wf::did_you_mean(typed, valid) == "; did you mean 'timeout_seconds'?");
  }
}

TEST_CASE("SHA-256 gives the published digest of abc") {
  CHECK(sha256_hex("abc") == "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

TEST_CASE("a process's exit, signal, timeout and absence are kept apart") {
  CHECK(run_process({{"sh", "-c", "exit 9"}}).ending() == "exit status 9");
  CHECK(run_process({{"sh", "-c", "kill -9 $$"}}).ending() == "SIGKILL");
  CHECK(run_process({.argv = {"sh", "-c", "trap '' TERM; sleep 600"}, .timeout = 50ms}).timed_out);
  CHECK_FALSE(run_process({{"no-such-program"}}).started);
  CHECK_FALSE(run_process({.argv = {"true"}, .cwd = "/no/such/folder"}).started);
}

TEST_CASE("a process gets large input whole, and no other descriptor") {
  const std::string input(3'000'000, 'x');
  CHECK(run_process({.argv = {"cat"}, .input = input}).out.text() == input);
  const int leaky = ::dup(0);
  CHECK(run_process({{"ls", "/proc/self/fd"}}).out.text() == "0\n1\n2\n3\n");
  ::close(leaky);
}

TEST_CASE("a user's file is refused by size and encoding") {
  const TempDir folder;
  CHECK(read_user_file(folder.write("a", "\xef\xbb\xbfx"), 4) == "x");
  CHECK_CONTAINS(error_of([&] { read_user_file(folder / "a", 3); }).what(), "the limit is 3");
  CHECK_CONTAINS(error_of([&] { read_user_file(folder.write("b", "\xff\xfex"), 9); }).what(),
                 "UTF-16");
}
