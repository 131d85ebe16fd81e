#include "kit/kit.hpp"
#include "sandbox/output_tail.hpp"

using namespace wfcore;

TEST_CASE("a flood of the guest's own error stream is read, and only its end is kept") {
  const OutputTail tail;
  CHECK(tail.text().empty());
  REQUIRE(write_all(tail.input().get(), std::string(std::size_t{32} << 20, 'x') + "last words"));
  const std::string kept = tail.text();
  CHECK(kept.size() == OutputTail::kept_bytes);
  CHECK(kept.ends_with("xlast words"));
}
