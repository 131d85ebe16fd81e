#include "tasks.hpp"

using namespace wfcore;
using namespace wfcore::test;

TEST_CASE("a task folder made by the real harbor tool runs") {
  const fs::path tool = installed_package("terminus-2"); // which is harbor

  HarborProject project;
  const auto init = [&](const std::string& id, const Strings& options) {
    Command command{.argv = {tool / "bin/python", tool / "bin/harbor", "init", "--task",
                             "tests/" + id, "--output-dir", "tasks", "--no-pytest",
                             "--include-canary-strings"},
                    .env = {{"HARBOR_TELEMETRY", "off"}, {"HOME", project.path()}},
                    .cwd = project.path(),
                    .only_env = true};
    command.argv.insert(command.argv.end(), options.begin(), options.end());
    const Finished made = run_process(command);
    REQUIRE_MESSAGE(made.ok(), made.out.text(), made.err.text());
  };
  init("greet", {});
  init("steps", {"--steps", "2"});
  // The tool leaves these three for the task's author to fill in.
  for (const auto& [name, text] :
       StringMap{{"instruction.md", "Write hello to hello.txt."},
                 {"solution/solve.sh", "echo hello > hello.txt"},
                 {"tests/test.sh", "grep -cx hello /app/hello.txt > /logs/verifier/reward.txt"}}) {
    const fs::path file = project / "tasks/greet" / name;
    write_file(file, fmt::format("{}\n{}\n", read_file(file), text));
  }

  project.choose("'bubblewrap'", without_images);
  check_skipped(project.results()["greet"], "needs-internet", "greet");
  project.choose("'bubblewrap'",
                 "use_images = false\nassume_offline = true\nshare_verifier = true");
  auto lines = project.results();
  check_passed(lines["greet"]);
  check_error(lines["steps"], "there is no reward.txt"); // its first step is still to be written
}
