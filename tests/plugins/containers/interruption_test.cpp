#include "kit/background.hpp"
#include "providers.hpp"

#include <fstream>

using namespace wfcore;
using namespace wfcore::test;

namespace {

/// Sandboxes' processes show in /proc here, and no other test's do.
int count_stuck_agents() {
  int count = 0;
  for (const auto& process : fs::directory_iterator("/proc")) {
    std::ostringstream line;
    line << std::ifstream(process.path() / "cmdline").rdbuf();
    count += line.str() == std::string("sleep") + '\0' + "600" + '\0' ? 1 : 0;
  }
  return count;
}

/// `sandboxes` asks the runtime itself, and not wfcore.
void check_interruptions(const Project& project, const std::string& provider,
                         const std::function<std::size_t()>& sandboxes) {
  project.matrix("'" + provider + "'", "'command'", "'workplace'",
                 "[harness.command]\nargv = ['sh', '-c', '(setsid sleep 600 &); sleep 600']");
  for (const int signal : {SIGINT, SIGTERM, SIGKILL}) {
    CAPTURE(signal);
    Background run(project.command({"run", "matrix.toml", "--out", fmt::format("out{}", signal)}));
    wait_until([] { return count_stuck_agents() == 2; });
    if (signal == SIGKILL) {
      run.kill_with_children();
      CHECK(sandboxes() == 1);
      // By now the user's variables lead elsewhere.
      Command sweep = project.command({"sweep"});
      const std::string elsewhere = "unix://" + (project / "elsewhere.sock").string();
      sweep.env.insert({{"DOCKER_HOST", elsewhere}, {"CONTAINER_HOST", elsewhere}});
      sweep.env["TMPDIR"] = "/tmp";
      // The killed worker lets go of its lock a moment after the signal.
      wait_until([&] { return run_process(sweep).ok() && project.journal().empty(); });
    } else {
      CHECK(WTERMSIG(run.end(signal)) == signal);
    }
    CHECK(sandboxes() == 0);
    CHECK(count_stuck_agents() == 0);
    CHECK(project.journal().empty());
  }
}

void check_with_containers(const std::string& provider, User user) {
  const auto client = [&](const Strings& arguments) {
    Strings argv{user == User::root ? "env" : "as-user", provider};
    argv.insert(argv.end(), arguments.begin(), arguments.end());
    return output_of(argv);
  };
  client({"run", "--detach", "--network=none", "--name=wf-bystander",
          host_variable("WFCORE_IMAGE").value_or(""), "sleep", "900"});
  check_interruptions(UserProject(user), provider, [&] {
    const std::string all = client({"ps", "--all", "--quiet"});
    return split_lines(all).size() - 1;
  });
  CHECK(client({"ps", "--format={{.Names}}"}) == "wf-bystander\n");
}

void check_with_folders(const std::string& provider) {
  const Project project;
  check_interruptions(project, provider, [&] {
    const fs::directory_iterator root(project / fmt::format("wfcore-{}-0", provider));
    return static_cast<std::size_t>(std::distance(root, {}));
  });
}

} // namespace

TEST_CASE("an interrupted run leaves nothing in rootful Podman") {
  AMONG_PROVIDERS();
  check_with_containers("podman", User::root);
}

TEST_CASE("an interrupted run leaves nothing in rootless Podman") {
  AMONG_PROVIDERS();
  check_with_containers("podman", User::ordinary);
}

TEST_CASE("an interrupted run leaves nothing in Docker") {
  AMONG_PROVIDERS();
  check_with_containers("docker", User::root);
}

TEST_CASE("an interrupted run leaves nothing in Apptainer or local") {
  AMONG_PROVIDERS();
  check_with_folders("apptainer");
  check_with_folders("local");
}
