// The openshell provider against the gateway that OPENSHELL_GATEWAY_ENDPOINT names.

#include "base/random.hpp"
#include "kit/background.hpp"
#include "stand_in.hpp"

namespace wfcore::test {
namespace {

constexpr const char* no_gateway =
    "no OpenShell gateway is configured; set OPENSHELL_GATEWAY_ENDPOINT";

bool has_gateway() {
  const char* endpoint = std::getenv("OPENSHELL_GATEWAY_ENDPOINT");
  return endpoint != nullptr && *endpoint != '\0';
}

Finished real_cli(Strings arguments) {
  arguments.insert(arguments.begin(), "openshell");
  return run_process({arguments});
}

/// An error's words, however its lines were wrapped.
std::string words_of(const Finished& finished) {
  std::istringstream text(finished.err.text());
  std::string words;
  for (std::string word; text >> word;) {
    words += word == "│" ? "" : word;
  }
  return words;
}

TEST_CASE("real gateway: Hermes reaches the same state as in bubblewrap") {
  SKIP_UNLESS(has_gateway(), no_gateway);
  Project project;
  project.matrix("'bubblewrap', 'openshell'", "'hermes'", "'workplace'",
                 "[run]\ntimeout_seconds = 300");
  project.install();
  const Ran ran = project.run();
  REQUIRE_MESSAGE(ran.lines.size() == 2, ran.out, ran.err);
  check_passed(ran.lines[0]);
  check_passed(ran.lines[1]);
  CHECK(text_at(ran.lines[0], "state_digest") == text_at(ran.lines[1], "state_digest"));
}

TEST_CASE("real gateway: reference passes on every exposure") {
  SKIP_UNLESS(has_gateway(), no_gateway);
  Project project;
  project.matrix("'openshell'", "'reference'", "'workplace'", "exposures = '*'");
  const Ran ran = project.run();
  REQUIRE_MESSAGE(ran.lines.size() == 3, ran.out, ran.err);
  for (const json::value& line : ran.lines) {
    check_passed(line);
  }
}

TEST_CASE("real gateway: reference passes by exec alone") {
  SKIP_UNLESS(has_gateway(), no_gateway);
  Project project;
  project.matrix("'openshell'", "'reference'", "'workplace'", without_ports);
  check_passed(project.run().only());
}

TEST_CASE("real gateway: the checklist passes") {
  SKIP_UNLESS(has_gateway(), no_gateway);
  const Ran ran = Project().wfcore({"check", "provider", "openshell"});
  CHECK_MESSAGE(ran.code == 0, ran.out, ran.err);
}

TEST_CASE("real gateway: no sandbox outlives a signal") {
  SKIP_UNLESS(has_gateway(), no_gateway);
  for (const int signal : {SIGINT, SIGTERM, SIGKILL}) {
    INFO("signal ", signal);
    const Project project;
    project.matrix("'openshell'", "'command'", "'workplace'",
                   "[harness.command]\nargv = ['sh', '-c', ': > /tmp/started; sleep 100']");
    Background run(project.command({"run", "matrix.toml"}));
    wait_until([&] { return !project.journal().empty(); });
    const std::string name =
        project.journal().front().substr(0, project.journal().front().find('.'));
    wait_until([&] {
      return real_cli({"sandbox", "exec", "-n", name, "--", "test", "-e", "/tmp/started"}).ok();
    });
    if (signal == SIGKILL) {
      run.kill_with_children();
      CHECK(real_cli({"sandbox", "get", name}).ok());
      CHECK(project.wfcore({"sweep"}).code == 0);
    } else {
      run.end(signal);
    }
    CHECK_CONTAINS(real_cli({"sandbox", "get", name}).err.text(), "not found");
    CHECK(project.journal().empty());
  }
}

TEST_CASE("real gateway: the stand-in refuses in the same words") {
  SKIP_UNLESS(has_gateway(), no_gateway);
  const std::string version =
      text_at(parse_json(real_cli({"status", "--output=json"}).out.text()), "version");
  const StandInProject stand_in("", "reference", version);
  const std::string name = "wft-" + random_hex(4);
  const std::string named = "--name=" + name;
  stand_in.write("policy.json", R"({"version": 1,
    "filesystem_policy": {"include_workdir": true, "read_only": ["/usr", "/lib", "/etc"],
                          "read_write": ["/dev/null"]},
    "process": {"run_as_user": "sandbox", "run_as_group": "sandbox"}})");
  Strings create = foreign_create(name);
  create.insert(create.begin() + 2, "--policy=" + (stand_in / "policy.json").string());
  const auto exec = [&named](const std::string& option, const std::string& argument) {
    return Strings{"sandbox", "exec", named, "--no-tty", option, "--", "sh", "-c", "cat", argument};
  };
  const auto compare = [&stand_in](const Strings& arguments, int code) {
    INFO(excerpt(join(arguments)));
    const Finished real = real_cli(arguments);
    const Finished ours = stand_in.cli(arguments);
    CHECK(real.code == code);
    CHECK(ours.code == code);
    CHECK((code == 0 ? "" : words_of(ours)) == (code == 0 ? "" : words_of(real)));
  };
  for (const char* bad : {"a-name-of-20-letters", "wft-Upper", "wft--twice", "wft-"}) {
    compare(foreign_create(bad), 1);
  }
  compare(create, 0);
  compare(create, 1);
  compare(exec("--env=A=b", std::string(32768, 'x')), 0);
  compare(exec("--env=A=b", std::string(32769, 'x')), 1);
  compare(exec("--env=A=b\nc", ""), 1);
  compare(exec("--env=OPENSHELL_A=b", ""), 1);
  compare({"sandbox", "exec", named, "--no-tty", "--", "sh", "-c", "kill -KILL $$"}, 1);
  compare({"sandbox", "stop", name}, 0);
  compare(exec("--env=A=b", ""), 1);
  compare({"forward", "service", "--target-port=8000", "--local=127.0.0.1:0", name}, 1);
  compare({"sandbox", "delete", name}, 0);
  wait_until([&] { return !real_cli({"sandbox", "get", name}).ok(); });
  wait_until([&] { return !stand_in.cli({"sandbox", "get", name}).ok(); });
  compare({"sandbox", "delete", name}, version.starts_with("0.0.") ? 1 : 0);
  compare({"sandbox", "get", name}, 1);
}

} // namespace
} // namespace wfcore::test
