// Faults of providers and environments, and what a sandbox shows, through whole episodes.

#include "kit/loopback.hpp"
#include "kit/project.hpp"

#include <unistd.h>

using namespace wfcore;
using namespace wfcore::test;

namespace {

std::string box(std::string_view faults) {
  return fmt::format("[provider.faulty-box]\nfaults = [{}]\n", faults);
}

json::value toy_episode(const std::string& settings) {
  Project project;
  project.matrix("'bubblewrap'", "'reference'", "'toy'", "[environment.toy]\n" + settings);
  const Ran ran = project.run();
  CHECK(project.sandboxes().empty());
  CHECK(project.journal().empty());
  return ran.only();
}

} // namespace

TEST_CASE("an environment that fails to seed is an error with no reward") {
  check_error(toy_episode("fault = 'seed'"),
              "toy could not seed task echo: the server answered 500");
}

TEST_CASE("an environment that throws in a call is an error, and the agent sees no cause") {
  Project project;
  project.matrix("'bubblewrap'", "'reference'", "'toy'",
                 "[environment.toy]\nfault = 'call-throws'");
  const Ran ran = project.run();
  CHECK(ran.code == 3);
  check_error(ran.only(), "the environment failed in first: secret stack trace");
  CHECK_FALSE(contains(ran.evidence(ran.only(), "conversation.json"), "secret"));
}

TEST_CASE("a plugin that crashes is named, and its sandbox is removed") {
  check_error(toy_episode("fault = 'call-crashes'"),
              "environment toy, in call: crashed with SIGSEGV");

  Project project;
  project.matrix("'faulty-box', 'bubblewrap'", "'reference'", "'toy'", box("'crashes'"));
  const Ran ran = project.run({"--jobs", "1"});
  REQUIRE(ran.lines.size() == 2);
  check_error(ran.lines[0], "provider faulty-box, in create: crashed with SIGSEGV");
  check_passed(ran.lines[1]);
  CHECK(project.sandboxes().empty());
}

TEST_CASE("a plugin that hangs is named, and its sandbox is removed") {
  check_error(toy_episode("fault = 'call-hangs'\n[run]\ntimeout_seconds = 2"),
              "environment toy, in call: no answer");
}

TEST_CASE("the verifier's own result counts, whatever the agent wrote") {
  check_failed(toy_episode("shell = 'echo 1 > reward.txt'\nverify = 'test -f solution.txt'"),
               "verification", "reward 0 where 1 is expected");
}

TEST_CASE("the agent's processes are ended before verification") {
  check_passed(toy_episode("shell = 'setsid sleep 600 & echo $! > pid'\nverify = 'test -s pid && ! "
                           "kill -0 $(cat pid)'"));
}

TEST_CASE("a command's output is complete at the limit, and cut one byte past it") {
  check_passed(toy_episode("verify = 'head -c 8388608 /dev/zero'"));
  check_failed(toy_episode("verify = 'head -c 8388609 /dev/zero'"), "verification",
               "the output was cut");
}

TEST_CASE("a provider that refuses line breaks still carries a prompt with them") {
  Project project;
  project.matrix("'faulty-box'", "'hermes'", "'toy'", box("'no-line-breaks'"));
  project.install();
  check_passed(project.run().only());
}

TEST_CASE("a provider without mounts gets the guest and the program by upload") {
  Project project;
  project.matrix("'faulty-box'", "'reference'", "'toy'", box("'no-mounts'"));
  check_passed(project.run().only());
}

TEST_CASE("a sandbox can dial the host, and one that cannot is failed with the address") {
  Project project;
  // The sandbox shares wfcore's network here, so wfcore gets one with only loopback.
  project.wrapper = {"bwrap", "--dev-bind", "/", "/", "--unshare-net"};
  project.matrix("'faulty-box'", "'reference'", "'toy'", box("'dials', 'shares-network'"));
  check_passed(project.run().only());

  project.matrix("'faulty-box'", "'reference'", "'toy'", box("'dials'"));
  const json::value line = project.run().only();
  check_failed(line, "sandbox", "the sandbox cannot reach the host at 127.0.0.1:");
  CHECK(field(field(line, "seconds"), "harness").is_null());
}

TEST_CASE("a sandbox whose loopback is down fails before its harness starts") {
  Project project;
  project.wrapper = {"unshare", "--map-root-user", "--net"};
  project.matrix("'local'", "'reference'", "'toy'");
  const json::value line = project.run().only();
  check_failed(line, "sandbox", "cannot reach the episode's endpoints");
  CHECK_CONTAINS(text_at(line, "fix"), "loopback");
  CHECK(field(field(line, "seconds"), "harness").is_null());
}

TEST_CASE("a sandbox that dies in mid-task is an error") {
  Project project;
  project.matrix("'bubblewrap'", "'mine'", "'toy'", agent_table("mine", "'kills-sandbox'"));
  check_error(project.run().only(), "the sandbox died");
  CHECK(project.sandboxes().empty());
}

TEST_CASE("a daemon that is down is an error, and a sandbox that stays breaks cleanup") {
  Project project;
  project.matrix("'faulty-box'", "'reference'", "'toy'", box("'daemon-down'"));
  const Ran down = project.run();
  CHECK(down.code == 3);
  check_error(down.only(), "the daemon is down");

  project.matrix("'faulty-box'", "'reference'", "'toy'", box("'never-destroys'"));
  check_failed(project.run().only(), "cleanup", "still lists");
  CHECK(project.journal().size() == 1);
}

TEST_CASE("states that differ between harnesses add a parity failure") {
  Project project;
  project.matrix("'bubblewrap'", "'reference', 'mine'", "'toy'",
                 "[environment.toy]\nfault = 'unstable-state'\n" + agent_table("mine"));
  const Ran ran = project.run();
  CHECK(ran.code == 1);
  REQUIRE(ran.lines.size() == 3);
  CHECK(text_at(ran.lines[2], "kind") == "parity");
  CHECK(text_at(ran.lines[2], "status") == "fail");
  CHECK_CONTAINS(text_at(ran.lines[2], "reason"), "bubblewrap/mine/toy/tools/scripted/echo");
  CHECK_CONTAINS(text_at(ran.lines[2], "reason"), "bubblewrap/reference/toy/tools/scripted/echo");
}

TEST_CASE("bubblewrap shows no host variable, file or listener, and grants no capability") {
  const Loopback listener([](Fd) {});
  Project project;
  project.wrapper = {"env", "HOST_SECRET=canary"};
  const fs::path canary = project.write("canary", "");
  project.matrix("'bubblewrap'", "'reference'", "'toy'",
                 fmt::format(R"toml([environment.toy]
verify = '''
! grep -qs 'HOST_[S]ECRET' /proc/[0-9]*/environ && test ! -e {} && ! touch /usr/x &&
! bash -c ': < /dev/tcp/127.0.0.1/{}' && test $(grep -c : /proc/net/dev) = 1 &&
grep -q 'CapEff:.0*$' /proc/self/status''')toml",
                             canary.string(), listener.port()));
  check_passed(project.run().only());
}

TEST_CASE("an ordinary user runs an episode, and locked folders are still removed") {
  SKIP_UNLESS(::geteuid() == 0,
              "only root can become another user; the other tests run as this one");
  Project project;
  for (const char* part : {"bin", "lib"}) {
    fs::copy(build_dir() / part, project / part, fs::copy_options::recursive);
  }
  fs::copy(project.plugins / "toy.so", project / "lib/wfcore/plugins");
  project.matrix("'bubblewrap'", "'reference'", "'toy'",
                 "[environment.toy]\nshell = 'mkdir -p a/b && chmod 0 a'\nverify = 'test $(id -u) "
                 "= 65534 -a -d a'");
  REQUIRE(run_process({{"chown", "-R", "65534:65534", project.path()}}).ok());
  Command command = project.command({});
  command.argv = {"setpriv",    "--reuid=65534", "--regid=65534", "--clear-groups",
                  "bin/wfcore", "run",           "matrix.toml"};
  const Finished finished = run_process(command);
  CHECK_MESSAGE(finished.ok(), finished.out.text(), finished.err.text());
  CHECK(fs::is_empty(project / "wfcore-65534"));
}

TEST_CASE("where user namespaces are off, bubblewrap says so and how to mend it") {
  Project project;
  project.wrapper = {"bwrap", "--dev-bind", "/", "/", "--unshare-user", "--disable-userns"};
  project.matrix("'bubblewrap'", "'reference'", "'toy'");
  const Ran ran = project.run();
  CHECK(ran.code == 3);
  check_skipped(ran.only(), "unusable", "user namespaces are off");
  CHECK_CONTAINS(text_at(ran.only(), "fix"), "max_user_namespaces");
}

TEST_CASE("a bwrap from before --clearenv is called too old") {
  Project project;
  fs::permissions(project.write("bin/bwrap", R"(#!/bin/sh
[ "$1" != --version ] || exec echo bubblewrap 0.4.1
echo "bwrap: Unknown option --clearenv" >&2; exit 1)"),
                  fs::perms::owner_all);
  project.wrapper = {"env", "PATH=" + (project / "bin").string() + ":/usr/bin:/bin"};
  project.matrix("'bubblewrap'", "'reference'", "'toy'");
  const Ran ran = project.run();
  check_skipped(ran.only(), "unusable", "bubblewrap 0.4.1 is too old");
  CHECK_CONTAINS(text_at(ran.only(), "fix"), "0.5 or later");
}

TEST_CASE("a sandbox of another architecture is named as such") {
  Project project;
  project.matrix("'faulty-box'", "'reference'", "'toy'", box("'other-architecture'"));
  check_failed(project.run().only(), "sandbox", "the guest helper's architecture");
}

TEST_CASE("an image context holds each program where the sandbox looks for it") {
  const Project project;
  project.matrix("'bubblewrap'", "'claude-code', 'reference'", "'toy'");
  const Ran ran = project.wfcore({"install", "matrix.toml", "--image-context", "context"});
  SKIP_UNLESS(find_program("micromamba"), "only micromamba gives runtimes that work in any image");
  REQUIRE_MESSAGE(ran.code == 0, ran.err);
  const std::string key = fs::directory_iterator(project / "context/runtimes")->path().filename();
  CHECK_CONTAINS(read_file(project / "context/Dockerfile"),
                 fmt::format("COPY runtimes/{0} /opt/wf/runtimes/{0}\n", key));
  CHECK(fs::exists(project / "context/runtimes" / key / "runtime.json"));
  CHECK(project.wfcore({"install", "matrix.toml", "--image-context", "context"}).code == 2);
}
