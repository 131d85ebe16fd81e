// The openshell provider against the stand-in for its CLI.

#include "kit/provider.hpp"
#include "stand_in.hpp"

namespace wfcore::test {
namespace {

/// A harness that fails at once, so that --keep leaves its sandbox.
constexpr const char* failing_harness = "[harness.command]\nargv = ['false']\n";

Ran check_items(const Project& project, const Strings& globs) {
  Strings arguments{"check", "provider", "openshell", "--matrix", "matrix.toml"};
  for (const std::string& glob : globs) {
    arguments.insert(arguments.end(), {"--only", glob});
  }
  return project.wfcore(arguments);
}

void check_items_pass(const Strings& globs) {
  const StandInProject project;
  const Ran ran = check_items(project, globs);
  INFO(ran.out, ran.err);
  CHECK(ran.code == 0);
  CHECK_FALSE(contains(ran.out, "SKIP"));
  CHECK(project.boxes().empty());
}

bool was_given(const json::value& call, std::string_view argument) {
  return has(strings_at(call, "argv"), argument);
}

Provider provider_of(const StandInProject& project) {
  return {"openshell",
          {{"program", stand_in_program()},
           {"gateway", "mine"},
           {"config_home", project.path().string()}}};
}

/// Whether a process still has this sandbox's forward on its command line.
bool is_forwarded(const std::string& name) {
  return std::ranges::any_of(fs::directory_iterator("/proc"), [&name](const auto& process) {
    std::string words;
    std::getline(std::ifstream(process.path() / "cmdline"), words);
    return contains(words, "--target-port") && contains(words, name);
  });
}

TEST_CASE("an episode passes on both releases, through a forwarded port and with no network") {
  for (const std::string release : {old_release, new_release}) {
    INFO(release);
    StandInProject project("read_only = ['/data']\nread_write = ['/cache']\n"
                           "listen_address = '127.0.0.1'\nhost = 'unused'",
                           "reference", release);
    const Ran ran = project.run();
    check_passed(ran.only());
    CHECK(project.boxes().empty());
    const std::string name = text_at(ran.only(), "sandbox_name");
    CHECK(was_given(project.last_call("forward"), name));
    CHECK_FALSE(is_forwarded(name));

    const json::value policy = field(project.last_call("create"), "policy");
    CHECK(field(policy, "network_policies").is_null());
    const json::value& files = field(policy, "filesystem_policy");
    CHECK(has(strings_at(files, "read_only"), "/opt"));
    CHECK(has(strings_at(files, "read_only"), "/data"));
    CHECK(has(strings_at(files, "read_write"), "/cache"));
    CHECK(text_at(field(policy, "process"), "run_as_user") ==
          (release == old_release ? "sandbox" : ""));
  }
}

TEST_CASE("without the feature ports, an episode passes by exec alone") {
  StandInProject project(std::string("user = '1234'\n") + without_ports);
  check_passed(project.run().only());
  CHECK_FALSE(contains(read_file(project / "stand-in/calls.jsonl"), "--target-port"));
  CHECK(dump(project.last_call("create").at_pointer("/policy/process/run_as_user")) == "\"1234\"");
}

TEST_CASE("a forward ends with a wfcore that is killed") {
  const StandInProject project("[harness.command]\nargv = ['sh', '-c', ': > started; sleep 100']",
                               "command");
  Command command = project.command({"run", "matrix.toml"});
  command.argv.erase(command.argv.begin(), std::ranges::find(command.argv, "env"));
  Background run(command);
  wait_until([&] { return !project.boxes().empty(); });
  const std::string name(trim(project.boxes()));
  wait_until([&] { return fs::exists(project / "stand-in/boxes" / name / "sandbox/started"); });
  CHECK(is_forwarded(name));
  run.kill_with_children();
  wait_until([&] { return !is_forwarded(name); });
}

TEST_CASE("a list goes on past its first page, on both releases") {
  for (const char* release : {old_release, new_release}) {
    const StandInProject project("", "reference", release);
    for (int index = 0; index < 230; ++index) {
      project.write(
          fmt::format("stand-in/boxes/a{}/record.json", index),
          fmt::format(R"({{"name": "a{}", "labels": {{"managed-by": "wfcore"}}}})", index));
    }
    const Ran ran = check_items(project, {"lifecycle.list"});
    CHECK_MESSAGE(ran.code == 0, ran.out, ran.err);
  }
}

TEST_CASE("status 74 is the command's only if the command gave it") {
  const StandInProject project;
  const Provider provider = provider_of(project);
  provider.create("box");
  CHECK(provider.shell("box", "exit 74").code == 74);
  const Error lost = error_of([&] { provider.shell("box", "sleep 60 2>&- &"); });
  CHECK_CONTAINS(lost.what(), "could not deliver the input or output");
  destroy_sandbox(provider, "box");
}

TEST_CASE("the declared names and sizes are taken") {
  check_items_pass({"declared.name-*", "declared.*-size", "declared.line-breaks-in-arguments"});
}

TEST_CASE("limits past OpenShell's are caught, and measured") {
  const StandInProject project("[provider.openshell.constraints]\nname_max_length = 20\n"
                               "line_breaks = ['variables']");
  const Ran ran = check_items(project, {"declared.name-length", "*-in-variables"});
  CHECK(ran.code == 1);
  CHECK_CONTAINS(ran.out, "the measured limit is 19");
  CHECK_CONTAINS(ran.out, "a line break in variables is refused");
}

TEST_CASE("commands and files arrive through the CLI") {
  check_items_pass({"exec.exit-codes", "exec.signal", "exec.separate-streams", "exec.stdin*",
                    "exec.odd-*", "exec.working-folder", "exec.missing-command", "files.upload"});
}

TEST_CASE("sandboxes are listed, stopped and destroyed") {
  check_items_pass({"lifecycle.list", "lifecycle.stop*", "lifecycle.destroy-during-exec",
                    "lifecycle.destroy-twice", "lifecycle.duplicate-name"});
}

TEST_CASE("the diagnostics hold a denied connection and its drafted rule") {
  StandInProject project(R"toml([harness.command]
argv = ['bash', '-c', 'exec 3<>/dev/tcp/127.0.0.1/3128; echo CONNECT denied.test:443 >&3; ! cat <&3'])toml",
                         "command", old_release);
  const Ran ran = project.run();
  const std::string log = ran.evidence(ran.only(), "provider.log");
  CHECK_CONTAINS(log, "DENIED /tmp/wf-guest(9) -> denied.test:443");
  CHECK_CONTAINS(log, "drafted rules:\n  Endpoints: denied.test:443");
}

TEST_CASE("a forward that cannot start is reported in the CLI's words") {
  const StandInProject project;
  const Provider provider = provider_of(project);
  provider.create("box");
  REQUIRE(project.cli({"sandbox", "stop", "box"}).ok());
  const Error refusal = error_of([&] {
    provider.call("expose", provider.library().provider.expose, {{"name", "box"}, {"port", 8000}});
  });
  CHECK_CONTAINS(refusal.what(), "'box' is no longer ready (phase: Stopped)");
  CHECK(refusal.status == WF_REFUSED);
}

TEST_CASE("a quick command keeps its status when the supervisor is busy") {
  StandInProject project;
  project.write("stand-in/busy", "");
  check_passed(project.run().only());
}

TEST_CASE("a refusal fails the sandbox seam in the gateway's words") {
  StandInProject project("[provider.openshell.constraints]\nname_pattern = '[A-Z]{12}'");
  check_failed(project.run().only(), "sandbox",
               "name must contain only lowercase alphanumeric characters or hyphens");
}

TEST_CASE("a sandbox that does not start is removed") {
  StandInProject project("image = 'no-such-image'");
  check_failed(project.run().only(), "sandbox", "'no-such-image:latest' is not present");
  CHECK(project.boxes().empty());
}

TEST_CASE("a gateway that is down is an error, with a fix") {
  const StandInProject project;
  project.write("stand-in/down", "");
  const Ran ran = check_items(project, {"lifecycle.create"});
  CHECK(ran.code == 3);
  CHECK_CONTAINS(ran.out, "transport error: tcp connect error: Connection refused");
  CHECK_CONTAINS(ran.out, "start the gateway");
}

TEST_CASE("with no gateway chosen, the fix names the settings") {
  StandInProject project;
  project.wrapper.emplace_back("OPENSHELL_GATEWAY_ENDPOINT=");
  CHECK_CONTAINS(check_items(project, {"lifecycle.create"}).out, "'gateway' or 'endpoint'");

  project.write("openshell/active_gateway", "selected\n");
  CHECK(check_items(project, {"lifecycle.destroy-unknown"}).code == 0);
  CHECK(was_given(project.last_call("get"), "--gateway=selected"));
}

TEST_CASE("sweep waits for the run's own gateway, whatever the variables say") {
  StandInProject project(failing_harness, "command");
  const std::string name = text_at(project.run({"--keep"}).only(), "sandbox_name");
  project.wrapper.insert(project.wrapper.end(), {"OPENSHELL_GATEWAY_ENDPOINT=http://second.test",
                                                 "XDG_CONFIG_HOME=/no/such/folder"});
  const fs::path down = project.write("stand-in/down", "");
  CHECK(project.wfcore({"sweep"}).code != 0);
  fs::remove(down);
  CHECK(project.boxes() == name + "\n");

  CHECK(project.wfcore({"sweep"}).code == 0);
  CHECK(project.boxes().empty());
  CHECK(was_given(project.last_call("delete"), "--gateway-endpoint=http://first.test"));
}

TEST_CASE("sweep spares a sandbox of the same name that wfcore did not make") {
  StandInProject project(failing_harness, "command");
  const std::string name = text_at(project.run({"--keep"}).only(), "sandbox_name");
  REQUIRE(project.cli({"sandbox", "delete", name}).ok());
  wait_until([&] { return !project.cli({"sandbox", "get", name}).ok(); });
  REQUIRE(project.cli(foreign_create(name)).ok());
  CHECK(project.wfcore({"sweep"}).code == 0);
  CHECK(project.boxes() == name + "\n");
  CHECK(project.journal().empty());
}

TEST_CASE("the CLI gets WFCORE_IMAGE as the image, and only the variables that are named") {
  StandInProject project("pass_variables = ['NAMED']");
  project.wrapper.insert(project.wrapper.end(),
                         {"NAMED=1", "SOME_API_KEY=2", "WFCORE_IMAGE=localhost/mine:1"});
  CHECK(check_items(project, {"lifecycle.create"}).code == 0);
  const json::value call = project.last_call("create");
  CHECK(was_given(call, "--from=localhost/mine:1"));
  CHECK(text_at(field(call, "env"), "NAMED") == "1");
  CHECK(field(field(call, "env"), "SOME_API_KEY").is_null());
}

TEST_CASE("a bad setting is named with its line") {
  for (const char* setting : {"read_only = ['data']", "read_write = ['/a/..']",
                              "config_home = 'here'", "pass_variables = ['OPENSHELL_GATEWAY']"}) {
    const Ran ran = StandInProject(setting).wfcore({"plan", "matrix.toml"});
    CHECK_MESSAGE(ran.code == 2, setting);
    CHECK_CONTAINS(ran.err, "matrix.toml:7");
  }
}

} // namespace
} // namespace wfcore::test
