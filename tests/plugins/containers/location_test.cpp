// Daemons on other machines, and registries that fail. A script stands in for the client.

#include "plugins/harbor/tasks.hpp"
#include "providers.hpp"

using namespace wfcore;
using namespace wfcore::test;

namespace {

/// Its `program` logs each call, has no image, and fails to get one with the text in "failure".
struct StandInProject : HarborProject {
  explicit StandInProject(const std::string& program) {
    fs::permissions(write("bin/" + program, R"(#!/bin/sh
cd "${0%/*}/.." && echo "$*" >> calls
case " $* " in
  " info "* | " version ") echo 1.0 ;;
  " context "*Endpoints*) cat endpoint ;;
  " context "*) echo default ;;
  " image inspect "*) exit 1 ;;
  *" pull "* | *" build "* | *" run "*) cat failure >&2; exit 1 ;;
esac)"),
                    fs::perms::owner_all);
    write("endpoint", "unix:///run/docker.sock");
    wrapper = {"env",
               "-u",
               "DOCKER_HOST",
               "-u",
               "WFCORE_APPTAINER_IMAGE",
               "PATH=" + (path() / "bin").string() + ":/usr/bin:/bin"};
  }

  /// Whether `plan` would run an episode on the provider "far", which "*" may choose.
  bool plans_far(const std::string& providers, const std::string& table) {
    matrix(providers, "'reference'", "'toy'", "[provider.far]\n" + table);
    planned = wfcore({"plan", "matrix.toml", "--only", "far/*"});
    return contains(planned.out, "RUN   far/");
  }

  Ran planned;
};

} // namespace

TEST_CASE("a wildcard leaves out a remote daemon, and a run that names one says where it is") {
  AMONG_PROVIDERS();
  for (const auto& [program, variable] :
       StringMap{{"docker", "DOCKER_HOST"}, {"podman", "CONTAINER_HOST"}}) {
    StandInProject project(program);
    const auto at = [table = fmt::format("plugin = '{}'\nvariables.{}", program, variable)](
                        const char* url) { return fmt::format("{} = '{}'", table, url); };
    CHECK(project.plans_far("'far'", at("ssh://builder.test")));
    CHECK_CONTAINS(project.planned.err,
                   "provider far uses the " + program + " daemon ssh://builder.test");
    project.write("failure", "no");
    CHECK_CONTAINS(project.run().err, "daemon ssh://builder.test");
    CHECK_MESSAGE(!contains(read_file(project / "calls"), "--mount"), "it cannot see our files");
    CHECK(!project.plans_far("'*'", at("ssh://builder.test")));
    CHECK_CONTAINS(project.planned.out, "which is not this machine");
    CHECK(project.plans_far("'*'", at("unix:///run/own.sock")));
    CHECK(!contains(project.planned.err, "provider far uses"));
  }
}

TEST_CASE("a Docker context that names a remote daemon counts as remote") {
  StandInProject project("docker");
  project.write("endpoint", "tcp://builder.test:2376");
  CHECK(project.plans_far("'far'", "plugin = 'docker'"));
  CHECK_CONTAINS(project.planned.err, "the docker daemon tcp://builder.test:2376");
}

TEST_CASE("an image that a registry's outage kept away is an error") {
  for (const std::string program : {"docker", "podman", "apptainer"}) {
    StandInProject project(program);
    project.task("built");
    project.task("pulled", "docker_image = 'team/task:1'");
    for (const char* failure : {"toomanyrequests: You have reached your pull rate limit",
                                "dial tcp: lookup registry.test: no such host",
                                "received unexpected HTTP status: 503 Service Unavailable"}) {
      project.write("failure", failure);
      project.matrix("'" + program + "'", "'reference'",
                     program == "apptainer" ? "'toy'" : "'toy', 'harbor'",
                     "[environment.harbor]\npath = 'tasks'\ntasks = 'all'");
      const Ran ran = project.run();
      CHECK(ran.code == 3);
      CHECK(!ran.lines.empty());
      for (const json::value& line : ran.lines) {
        check_error(line, failure);
      }
    }
  }
}

TEST_CASE("an image that its registry does not have is a skip, and a short name is Docker Hub's") {
  StandInProject project("podman");
  project.task("pulled", "docker_image = 'team/task:1'");
  project.write("failure", "reading manifest 1: manifest unknown");
  project.choose("'podman'", "");
  check_skipped(project.run().only(), "image-unavailable", "manifest unknown");
  CHECK_CONTAINS(read_file(project / "calls"), "pull -- docker.io/team/task:1");
}

TEST_CASE("Podman gives a sandbox and a build none of the secrets in mounts.conf") {
  AMONG_PROVIDERS();
  HarborProject project;
  const fs::path secrets = project.write("secrets/subscription", "CANARY").parent_path();
  project.write("etc/mounts.conf", secrets.string() + ":/run/secrets\n");
  project.wrapper = {"unshare",
                     "--mount",
                     "sh",
                     "-ec",
                     R"(cp -a /etc/containers/. etc; mount --bind etc /etc/containers; exec "$@")",
                     "sh"};
  project.task(
      "a", "",
      {{"environment/Dockerfile", "FROM " + host_variable("WFCORE_IMAGE").value() +
                                      "\nRUN cp /run/secrets/subscription /copied || true"},
       {"tests/test.sh",
        HarborProject::rewards_if("! grep -s CANARY /copied /run/secrets/subscription | grep .")}});
  project.choose("'podman'", "[provider.podman]\nbuild_options = ['--network=none']");
  check_passed(project.run().only());
}
