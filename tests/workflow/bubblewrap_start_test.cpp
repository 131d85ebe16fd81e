// bwrap makes a child that waits for its word to go on. If bwrap ends first, the child never does.

#include "kit/project.hpp"

using namespace wfcore;
using namespace wfcore::test;

namespace {

/// The real bwrap, which ends in that gap if `argument` is on its command line, because it cannot
/// write the child's id. The child inherits a lock on the file `held`.
void break_bwrap_given(Project& project, std::string_view argument) {
  project.write("bin/bwrap",
                fmt::format(R"(#!/bin/sh
export PATH='{}'
case " $* " in *" {} "*)
  exec 8>'{}' && flock 8 && exec bwrap --info-fd 7 "$@" 7>/dev/full
esac
exec bwrap "$@"
)",
                            std::getenv("PATH"), argument, (project / "held").string()));
  fs::permissions(project / "bin/bwrap", fs::perms::owner_all);
  project.wrapper = {"env",
                     fmt::format("PATH={}:{}", (project / "bin").string(), std::getenv("PATH"))};
  project.matrix("'bubblewrap'", "'reference'", "'toy'");
}

void check_child_ended(const Project& project) {
  REQUIRE(fs::exists(project / "held"));
  CHECK(run_process({{"flock", "--timeout", "10", project / "held", "true"}}).ok());
}

} // namespace

TEST_CASE("a bwrap that ends as it starts an episode leaves no process") {
  Project project;
  break_bwrap_given(project, "serve");
  check_failed(project.run().only(), "sandbox", "info_fd");
  check_child_ended(project);
  CHECK(project.sandboxes().empty());
}

TEST_CASE("a bwrap that ends as it is probed leaves no process") {
  Project project;
  break_bwrap_given(project, "true");
  const Ran ran = project.run();
  CHECK(ran.code == 3);
  CHECK_CONTAINS(ran.out + ran.err, "info_fd");
  check_child_ended(project);
}

TEST_CASE("the generated provider's client ends what such a bwrap leaves") {
  Project project;
  break_bwrap_given(project, "true");
  const auto client = [&](const Strings& arguments) {
    Strings argv = project.wrapper;
    argv.insert(argv.end(),
                {"WFCORE_STATE=" + (project / "state").string(), "bash",
                 source_dir() / "sdk/templates/shared/provider/stand-in.sh", "--project", "p"});
    argv.insert(argv.end(), arguments.begin(), arguments.end());
    // The child would keep a pipe open.
    return run_process({{"sh", "-c", shell_words(argv) + " >/dev/null 2>&1"}});
  };
  REQUIRE(client({"create", "box"}).ok());
  CHECK(!client({"exec", "box", "--", "true"}).ok());
  CHECK(client({"destroy", "box"}).ok());
  check_child_ended(project);
}
