#include "kubernetes/exit_notice.hpp"

#include "kit/kit.hpp"

using kubernetes::ExitNotice;

TEST_CASE("kubectl's exit notice is taken out wherever the stream is cut") {
  const std::string own = "command terminated with exit code 7\nno line break, comm";
  const std::string stream = own + "command terminated with exit code 137\n";
  for (std::size_t cut = 0; cut <= stream.size(); ++cut) {
    ExitNotice notice;
    std::string passed = notice.pass(stream.substr(0, cut));
    passed += notice.pass(stream.substr(cut));
    CHECK(passed == own);
    CHECK(notice.reports(137));
    CHECK(!notice.reports(1));
  }
}

TEST_CASE("text that is not the exit notice passes at once") {
  ExitNotice notice;
  CHECK(notice.pass("progress: 10%") == "progress: 10%");
  CHECK(!notice.reports(1));
}
