#include "kit/project.hpp"
#include "plugins/mcp/server_script.hpp"

using namespace wfcore;
using namespace wfcore::test;

namespace {

const std::string all_exposures = "exposures = ['tools', 'cli', 'api_search']\n";

fs::path here() {
  return source_dir() / "tests/plugins/mcp";
}

std::string tasks_of(const std::string& name) {
  return fmt::format("tasks_file = '{}/{}.toml'\n", here().string(), name);
}

std::string by_command(const std::string& name) {
  return fmt::format("[environment.{}]\nplugin = 'mcp'\ncommand = ['node', '{}', '{}']\n", name,
                     server_script(name), name == "filesystem" ? "{scratch}" : "stdio");
}

/// The server listens on every address, so it gets a network of its own, and wfcore joins it there.
/// It ends with that PID namespace.
std::string by_url(Project& project) {
  project.wrapper = {"unshare",
                     "--map-root-user",
                     "--net",
                     "--pid",
                     "--fork",
                     "--kill-child",
                     "--mount-proc",
                     "sh",
                     "-ec",
                     R"(
    ip link set lo up
    PORT=3001 node "$0" streamableHttp >server.log 2>&1 &
    until grep -qs listening server.log; do kill -0 $!; sleep 0.05; done
    "$@")",
                     server_script("everything")};
  return "[environment.everything]\nplugin = 'mcp'\nurl = 'http://127.0.0.1:3001/mcp'\n";
}

/// A difference in the state would add a line.
void check_all_passed(const Ran& ran, std::size_t count) {
  CHECK_MESSAGE(ran.lines.size() == count, ran.out, ran.err);
  for (const json::value& line : ran.lines) {
    check_passed(line);
  }
}

bool has_node() {
  return find_program("node") && find_program("npm");
}
constexpr const char* no_node = "the real MCP servers need node and npm";

} // namespace

TEST_CASE("both servers by command end in one state on all three exposures") {
  SKIP_UNLESS(has_node(), no_node);
  Project project;
  project.matrix("'bubblewrap'", "'reference'", "'filesystem', 'everything'",
                 all_exposures + by_command("filesystem") + tasks_of("filesystem") +
                     by_command("everything") + tasks_of("everything"));
  check_all_passed(project.run(), 6);
}

TEST_CASE("a server by URL passes on all three exposures") {
  SKIP_UNLESS(has_node(), no_node);
  SKIP_UNLESS(run_process({{"unshare", "--map-root-user", "--net", "--pid", "--fork",
                            "--mount-proc", "ip", "link"}})
                      .code == 0,
              "the server needs unshare and ip for a network of its own");
  Project project;
  project.matrix("'bubblewrap'", "'reference'", "'everything'",
                 all_exposures + by_url(project) + tasks_of("everything"));
  check_all_passed(project.run(), 3);
}

TEST_CASE("the real harnesses deliver a server's tools, Claude Code by the stateless revision") {
  SKIP_UNLESS(has_node(), no_node);
  Project project;
  project.matrix("'bubblewrap'", real_harnesses, "'filesystem'",
                 "[run]\nevidence = 'all'\n" + by_command("filesystem") + tasks_of("filesystem"));
  project.install();
  const Ran ran = project.run();
  check_passed(ran.of("hermes"));
  check_passed(ran.of("claude-code"));
  CHECK(text_at(ran.of("codex"), "status") == "pass");
  CHECK_CONTAINS(dump(field(ran.of("codex"), "warnings")), "'default' of 'dryRun' in edit_file");
  CHECK_CONTAINS(ran.evidence(ran.of("claude-code"), "tools.json"), "2026-07-28");
}

TEST_CASE("the filesystem tasks pass the environment checklist") {
  SKIP_UNLESS(has_node(), no_node);
  Project project;
  project.matrix("'bubblewrap'", "'reference'", "'filesystem'",
                 by_command("filesystem") + tasks_of("filesystem") + "tasks = ['copy-total']");
  const Ran ran = project.wfcore({"check", "environment", "filesystem", "--matrix", "matrix.toml"});
  CHECK_MESSAGE(ran.code == 0, ran.out, ran.err);
}

TEST_CASE("all that a real server sends reaches the client, and no variable but those given") {
  SKIP_UNLESS(has_node(), no_node);
  Project project;
  project.wrapper = {"env", "SECRET=open-sesame", "PASSED=as-it-is", "WITHHELD=1"};
  project.write("tasks.toml", R"([[task]]
id = "tour"
prompt = "Try the tools."
call = [{ tool = "trigger-long-running-operation", arguments = { duration = 0.1 } },
        { tool = "trigger-sampling-request", arguments = { prompt = "Why?" } },
        { tool = "get-structured-content", arguments = { location = "Chicago" } },
        { tool = "get-env", expect = "DATA" }, { tool = "get-tiny-image" }]
)");
  project.matrix("'bubblewrap'", "'asking'", "'everything'",
                 by_command("everything") + fmt::format(R"(
env = {{ KEY = '${{SECRET}}', DATA = '{{scratch}}/data' }}
pass_env = ['PASSED']
tasks_file = 'tasks.toml'
[harness.asking]
plugin = 'command'
folder = '{}/client'
argv = ['python3', '{{folder}}/asking_client.py']
[run]
evidence = 'all'
)",
                                                        here().string()));
  const Ran ran = project.run();
  const std::string heard = ran.evidence(ran.only(), "harness.stdout");
  for (const char* part :
       {R"("type":"image")", R"("progressToken":"mine")", "Forty-two.", "${SECRET}", "${PASSED}",
        "[value of DATA]", R"("instructions":"# Everything)", R"("outputSchema":)",
        R"("structuredContent":)", R"("readOnlyHint":)"}) {
    CHECK_CONTAINS(heard, part);
  }
  CHECK(!contains(heard, "open-sesame"));
  CHECK(!contains(heard, "WITHHELD"));
}
