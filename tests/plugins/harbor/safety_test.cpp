// Task folders that name what is not theirs, and verifiers that lack something.

#include "tasks.hpp"

#include <sys/stat.h>

using namespace wfcore;
using namespace wfcore::test;

namespace {

void check_bad_task(HarborProject& project, const std::string& message) {
  project.choose("'bubblewrap'", without_images);
  const Ran ran = project.run();
  CHECK(ran.code == 2);
  CHECK_CONTAINS(ran.err, message);
  CHECK(!contains(ran.out + ran.err, "CANARY"));
  fs::remove_all(project / "tasks");
}

} // namespace

TEST_CASE("no link of a task leads outside it") {
  HarborProject project;
  const std::string secret = project.write("private/file", "CANARY");
  const fs::path task = project / "tasks/a";
  for (const auto& [link, target] : StringMap{{"instruction.md", secret},
                                              {"task.toml", "../../private/file"},
                                              {"environment", "../../private"},
                                              {"environment/Dockerfile", secret},
                                              {"environment/numbers.txt", secret},
                                              {"environment/absent", "/no/such/file"},
                                              {"tests", project / "private"},
                                              {"tests/up", "../.."},
                                              {"solution/solve.sh", secret}}) {
    project.task("a");
    fs::remove_all(task / link);
    fs::create_symlink(target, task / link);
    check_bad_task(project, fmt::format("tasks/a/{}: this link to {} leads outside", link, target));
  }

  project.task("a", "", {{"shared/readme", ""}});
  fs::create_symlink(secret, task / "shared/hop");
  fs::create_symlink("../shared", task / "environment/chain");
  check_bad_task(project, "tasks/a/shared/hop: this link");

  project.task("a");
  ::mkfifo((task / "environment/pipe").c_str(), 0600);
  check_bad_task(project, "environment/pipe: this is a device, pipe or socket");
}

TEST_CASE("a Dockerfile or task.toml names no file of the host") {
  HarborProject project;
  for (const std::string line : {"COPY ../../../private .", R"(ADD ["a/../../tests", "/x"])",
                                 "FROM oci-archive:/x.tar", "COPY --from=dir:/x a b"}) {
    project.task("a", "", {{"environment/Dockerfile", "FROM debian:12\n" + line}});
    check_bad_task(project, "Dockerfile:2: " + line.substr(0, line.find(' ')) + " names");
  }
  project.task("a", "docker_image = 'docker-archive:/x.tar'");
  check_bad_task(project, "task.toml:3: 'environment.docker_image' must be an image in a registry");
}

TEST_CASE("links inside a task work, and so does a link to a task") {
  HarborProject project;
  project.task("../real", "", {{"docs/text.md", "Add up."}, {"environment/data", "40 + 2"}});
  for (const auto& [link, target] : StringMap{{"instruction.md", project / "real/docs/text.md"},
                                              {"environment/numbers.txt", "data"},
                                              {"tests/self", "."}}) {
    fs::remove(project / "real" / link);
    fs::create_symlink(target, project / "real" / link);
  }
  fs::create_symlink("../real", project / "tasks/a");
  project.choose("'bubblewrap'", without_images);
  check_passed(project.run().only());
}

TEST_CASE("a misspelt table or key is refused, and an unknown one is not") {
  HarborProject project;
  project.task("a", "[verifer.env]\nA = 'b'");
  check_bad_task(project, "task.toml:3: Harbor has no key");
  project.task("a", "[verifier]\ntimeout_secs = 5");
  check_bad_task(project, "timeout_sec");
  project.task("a", "memory = '2G'\n[later]\nkey = 1");
  check_passed(project.run().only());
}

TEST_CASE(".harborignore keeps files out of /tests and /solution") {
  HarborProject project;
  project.task(
      "a", "",
      {{"tests/.harborignore", "*.py\n!kept.py\nvenv/\n"},
       {"tests/conftest.py", ""},
       {"tests/kept.py", ""},
       {"tests/venv/file", ""},
       {"solution/.harborignore", "large\n"},
       {"solution/large", std::string(200000, 'x')},
       {"tests/test.sh",
        HarborProject::rewards_if(
            R"sh([[ $(ls -A /tests | xargs) == "kept.py test.sh" && $(ls -A /solution) == solve.sh ]])sh")}});
  fs::create_symlink("/usr/bin/python3", project / "tasks/a/tests/venv/python");
  project.choose("'bubblewrap'", without_images);
  check_passed(project.run().only());
}

TEST_CASE("tests that lack the network or a git repository give no reward, and say so") {
  HarborProject project;
  const auto failing = [](const std::string& command) {
    return StringMap{{"tests/test.sh", HarborProject::rewards_if(command)}};
  };
  project.task("network", "", failing("(: </dev/tcp/packages.invalid/80)"));
  project.task("git", "", failing("git status"));
  project.task("wrong", "", failing("false"));
  project.choose("'bubblewrap'", std::string(without_images) + "assume_offline = true");
  auto lines = project.results();
  check_error(lines["network"], "the tests tried to use the network");
  CHECK_CONTAINS(text_at(lines["network"], "fix"), "into the task's image");
  check_error(lines["git"], "the tests need git and a repository");
  CHECK_CONTAINS(text_at(lines["git"], "fix"), "use_images = true");
  CHECK(field(lines["git"], "reward").is_null());
  CHECK(number_at(lines["wrong"], "reward") == 0);
}
