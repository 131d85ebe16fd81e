#include "kit/background.hpp"
#include "kit/project.hpp"
#include "plugins/mcp/server_script.hpp"
#include "sandbox/guest/tcp.hpp"

using namespace wfcore;
using namespace wfcore::test;

namespace {

/// A shell script that is ready once it has made the file NAME.up.
std::string service(std::string_view name, std::string_view script, std::string_view more = "") {
  return fmt::format("[service.{0}]\nargv = ['sh', '-c', '''{1}''']\n"
                     "ready_argv = ['test', '-e', '{0}.up']\n{2}\n",
                     name, script, more);
}

std::string orderly(std::string_view name, std::string_view more = "") {
  return service(name,
                 fmt::format("trap 'echo stop {0} >>order; exit' TERM; echo start {0} >>order; "
                             "echo \"$WORD\"; touch {0}.up; sleep 600 & wait",
                             name),
                 more);
}

std::string two_harnesses() {
  return "[harness.served]\nplugin = 'reference'\n";
}

std::string mcp_at(int port, std::string_view more = "") {
  return fmt::format("[environment.everything]\nplugin = 'mcp'\nurl = 'http://127.0.0.1:{}/mcp'\n"
                     "tasks_file = '{}/tests/plugins/mcp/everything.toml'\n{}\n",
                     port, source_dir().string(), more);
}

bool lives(const Project& project, const std::string& pid_file) {
  return fs::exists("/proc/" + std::string(trim(read_file(project / pid_file))));
}

} // namespace

TEST_CASE("services start in order if needed, stop in reverse, and leave a bounded log") {
  Project project;
  project.matrix("'bubblewrap'", "'reference', 'served'", "'toy'",
                 two_harnesses() + orderly("z", "env = { WORD = 'hello' }") +
                     orderly("unneeded", "harnesses = ['served']") + orderly("a") +
                     service("loud", "head -c 5000000 /dev/zero; touch loud.up; sleep 600"));
  CHECK(project.wfcore({"plan", "matrix.toml"}).code == 0);
  CHECK(!fs::exists(project / "order"));
  const Ran ran = project.run({"--only", "*/reference/*"});
  check_passed(ran.only());
  CHECK(read_file(project / "order") == "start z\nstart a\nstop a\nstop z\n");
  CHECK(read_file(ran.folder / "services/z/service.log").starts_with("hello\n"));
  CHECK(fs::file_size(ran.folder / "services/loud/service.log") < 1200000);
}

TEST_CASE("a service that does not start makes its episodes and checks errors, and no others") {
  Project project;
  const Listener stranger = listen_on("127.0.0.1");
  const std::string scope = "harnesses = ['served']\n";
  const StringMap causes{
      {service("s", "echo no licence >&2; exit 7", scope),
       "ended before it was ready (exit status 7); its last words: no licence"},
      {service("s", "sleep 600", scope + "ready_timeout_seconds = 1"), "was not ready within 1 s"},
      {"[service.s]\nargv = ['./absent']\nready_argv = ['false']\n" + scope, "cannot run"},
      {fmt::format("[service.s]\nargv = ['sleep', '600']\nready_port = {}\n{}", stranger.port,
                   scope),
       "something already listens"}};
  for (const auto& [table, cause] : causes) {
    project.matrix("'bubblewrap'", "'reference', 'served'", "'toy'",
                   "checks = ['harness/*/tools.naming-plain']\n" + two_harnesses() + table);
    const Ran ran = project.run();
    CHECK(ran.code == 3);
    REQUIRE_MESSAGE(ran.lines.size() == 4, ran.err);
    for (const json::value& line : ran.lines) {
      if (text_at(line, "harness") == "served") {
        check_error(line, cause);
      } else {
        CHECK(text_at(line, "status") == "pass");
      }
    }
  }
}

TEST_CASE("a service that dies in mid-run is blamed for the failure and for what follows") {
  Project project;
  // The local provider lets the agent reach the service, which it ends before it fails.
  const auto run_with = [&](const std::string& deed) {
    project.matrix("'local'", "'ender', 'served', 'reference'", "'toy'",
                   two_harnesses() +
                       fmt::format("[harness.ender]\nplugin = 'command'\n"
                                   "argv = ['sh', '-c', '''cd {}; {}; exit 1''']\n",
                                   project.path().string(), deed) +
                       service("s", "echo $$ >pid; echo farewell; touch s.up; exec sleep 600",
                               "harnesses = ['ender', 'served']\nready_timeout_seconds = 5"));
    fs::remove(project / "s.up");
    return project.run({"--jobs", "1"});
  };
  const Ran died = run_with("kill -9 $(cat pid)");
  CHECK(died.code == 3);
  check_error(died.of("ender"), "ended during the run (SIGKILL); its last words: farewell");
  CHECK_CONTAINS(died.evidence(died.of("ender"), "result.json"), "service-down");
  CHECK(died.evidence(died.of("ender"), "service.log") == "farewell\n");
  check_error(died.of("served"), "ended during the run");
  CHECK(died.evidence(died.of("served"), "service.log") == "farewell\n");
  check_passed(died.of("reference"));

  check_error(run_with("rm s.up").of("ender"), "stopped answering");
  CHECK(text_at(run_with("true").of("ender"), "status") == "fail");
}

TEST_CASE("a service's whole tree ends, however wfcore does") {
  for (const int signal : {0, SIGINT, SIGKILL}) {
    CAPTURE(signal);
    Project project;
    // A daemon in a session of its own that ignores SIGTERM.
    project.write("daemon.sh", "trap '' TERM; echo $$ >daemon; touch s.up; exec sleep 600");
    project.matrix("'bubblewrap'", "'reference'", "'toy'",
                   service("s", "echo $$ >root; (setsid sh daemon.sh &); sleep 600",
                           "stop_grace_seconds = 1") +
                       (signal == 0 ? "" : service("never", "touch waiting; sleep 600")));
    if (signal == 0) {
      CHECK(project.run().code == 0);
    } else {
      Background wfcore(project.command({"run", "matrix.toml"}));
      wait_until([&] { return fs::exists(project / "waiting"); });
      REQUIRE(lives(project, "daemon"));
      const int status = wfcore.end(signal);
      CHECK(WTERMSIG(status) == signal);
    }
    if (signal == SIGKILL) {
      wait_until([&] { return !lives(project, "daemon"); });
    }
    CHECK(!lives(project, "daemon"));
    CHECK(!lives(project, "root"));
  }
}

TEST_CASE("an optional plugin that lacks its service is an error, never a skip") {
  Project project;
  const int closed_port = listen_on("127.0.0.1").port;
  project.matrix("'bubblewrap'", "'reference'", "'toy', 'everything'",
                 mcp_at(closed_port, "optional = true") +
                     service("s", "echo tried >>tries; exit 1", "environments = ['everything']"));
  check_passed(project.run({"--only", "*/toy/*"}).only());
  CHECK(!fs::exists(project / "tries"));

  const Strings only{"--only", "bubblewrap/reference/everything/tools/scripted/tour"};
  const Ran ran = project.run(only);
  CHECK(ran.code == 3);
  check_error(ran.only(), "service s ended before it was ready");
  CHECK(project.run({"--shard", "1/2"}).code == 3);
  const Ran planned = project.wfcore({"plan", "matrix.toml", "--json", only[0], only[1]});
  CHECK(planned.code == 3);
  check_error(parse_lines(planned.out).at(0), "service s");
}

TEST_CASE("a service's table is checked") {
  Project project;
  const StringMap errors{
      {"argv = ['x']", "needs one readiness probe"},
      {"argv = []\nready_port = 1", "matrix.toml:6: 'argv' is empty"},
      {"argv = ['x']\nready_prot = 1", "did you mean 'ready_port'"},
      {"argv = ['x']\nready_port = 1\nharnesses = ['refrence']", "did you mean 'reference'"},
      {"argv = ['x']\nready_port = 1\ntasks = ['ecko']", "runs no task 'ecko'"},
      {"argv = ['x']\nready_port = 1\nchecks = ['harness/other']", "names no KIND/NAME"}};
  for (const auto& [keys, error] : errors) {
    project.matrix("'bubblewrap'", "'reference'", "'toy'", "[service.s]\n" + keys);
    const Ran ran = project.wfcore({"plan", "matrix.toml"});
    CHECK(ran.code == 2);
    CHECK_CONTAINS(ran.err, error);
  }
}

TEST_CASE("a real MCP server, run as a service, gives an environment its tools") {
  SKIP_UNLESS(find_program("node") && find_program("npm"), "the server needs node and npm");
  SKIP_UNLESS(run_process({{"unshare", "--map-root-user", "--net", "ip", "link"}}).ok(),
              "the server listens on every address, and needs a network of its own");
  Project project;
  project.wrapper = {
      "unshare", "--map-root-user", "--net", "sh", "-ec", R"(ip link set lo up; exec "$@")", "sh"};
  project.matrix("'bubblewrap'", "'reference'", "'everything'",
                 mcp_at(3001) +
                     fmt::format("[service.mcp]\nargv = ['node', '{}', 'streamableHttp']\n"
                                 "env = {{ PORT = '3001' }}\nready_port = 3001\n",
                                 server_script("everything")));
  const Ran planned = project.wfcore({"plan", "matrix.toml"});
  CHECK(planned.code == 0);
  CHECK_CONTAINS(planned.out, "everything/tools/scripted/tour");
  const Ran ran = project.run();
  check_passed(ran.only());
  CHECK_CONTAINS(read_file(ran.folder / "services/mcp/service.log"), "listening on port 3001");
}
