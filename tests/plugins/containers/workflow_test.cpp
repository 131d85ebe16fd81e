#include "providers.hpp"

using namespace wfcore;
using namespace wfcore::test;

namespace {

constexpr const char* no_micromamba = "only micromamba gives runtimes that work in any image";

void check_parity_with_bubblewrap(const Strings& providers, User user) {
  UserProject project(user);
  project.matrix(fmt::format("'bubblewrap', '{}'", join(providers, "', '")), real_harnesses,
                 "'workplace'");
  const Ran ran = project.run();
  REQUIRE_MESSAGE(ran.lines.size() == 3 * (providers.size() + 1), ran.out, ran.err);
  const std::string digest = text_at(ran.lines.front(), "state_digest");
  CHECK(!digest.empty());
  for (const json::value& line : ran.lines) {
    check_passed(line);
    CHECK(text_at(line, "state_digest") == digest);
  }
  CHECK(ran.code == 0);
}

} // namespace

TEST_CASE("the real harnesses reach bubblewrap's state in Podman, Docker, Apptainer and local") {
  SKIP_UNLESS(find_program("micromamba"), no_micromamba);
  install_beforehand(real_harnesses);
  AMONG_PROVIDERS();
  check_parity_with_bubblewrap({"podman", "docker", "apptainer", "local"}, User::root);
}

TEST_CASE("the real harnesses reach bubblewrap's state in rootless Podman and Apptainer") {
  SKIP_UNLESS(find_program("micromamba"), no_micromamba);
  install_beforehand(real_harnesses);
  AMONG_PROVIDERS();
  check_parity_with_bubblewrap({"podman", "apptainer"}, User::ordinary);
}

TEST_CASE("an image from --image-context holds the programs, and runs them without mounts") {
  SKIP_UNLESS(find_program("micromamba"), no_micromamba);
  install_beforehand("'codex'");
  AMONG_PROVIDERS();
  Project project;
  project.matrix("'docker'", "'codex'", "'workplace'",
                 "[provider.docker]\nimage = 'baked'\nmounts = false");
  REQUIRE(project.wfcore({"install", "matrix.toml", "--image-context", "context"}).code == 0);
  output_of({"docker", "build", "--network=none", "--tag=baked", "--build-arg",
             "BASE=" + host_variable("WFCORE_IMAGE").value_or(""), project / "context"});
  const std::string key = fs::directory_iterator(project / "context/runtimes")->path().filename();
  CHECK(output_of({"docker", "run", "--rm", "--network=none", "baked", "cat",
                   "/opt/wf/runtimes/" + key + "/runtime.json"}) ==
        read_file(project / "context/runtimes" / key / "runtime.json"));
  check_passed(project.run().only());
}

TEST_CASE("a limit that rootless Podman would ignore is a skip") {
  AMONG_PROVIDERS();
  for (const User user : {User::root, User::ordinary}) {
    UserProject project(user);
    project.matrix("'podman'", "'reference'", "'workplace'", "[provider.podman]\nmemory_mb = 256");
    const Ran ran = project.run();
    if (user == User::root) {
      check_passed(ran.only());
    } else {
      check_skipped(ran.only(), "limit-not-enforced", "memory_mb = 256");
    }
  }
}

TEST_CASE("a daemon or a registry that is down is an error") {
  AMONG_PROVIDERS();
  for (const auto& [provider, variable] :
       {std::pair{"docker", "DOCKER_HOST"}, {"podman", "CONTAINER_HOST"}}) {
    Project project;
    project.matrix(fmt::format("'{}'", provider), "'reference'", "'workplace'",
                   fmt::format("[provider.{}]\nimage = 'localhost/absent:1'", provider));
    check_error(project.run().only(), "localhost/absent:1");

    project.wrapper = {"env",
                       fmt::format("{}=unix://{}/down.sock", variable, project.path().c_str())};
    CHECK(project.run().code == 3);
    const Ran checked =
        project.wfcore({"check", "provider", provider, "--json", "--only", "lifecycle.create"});
    CHECK(checked.code == 3);
    CHECK(text_at(parse_json(checked.out), "status") == "error");
    CHECK_CONTAINS(text_at(parse_json(checked.out), "reason"), "down.sock");
  }
}
