// Families, shards, repeats and the rerun of failures.

#include "kit/project.hpp"

#include <set>

using namespace wfcore;
using namespace wfcore::test;

namespace {

using Keys = std::multiset<std::string>;

Keys planned(const Project& project, Strings options) {
  options.insert(options.begin(), {"plan", "matrix.toml", "--json"});
  const Ran ran = project.wfcore(options);
  REQUIRE_MESSAGE(ran.code == 0, ran.err);
  Keys keys;
  for (const json::value& line : parse_lines(ran.out)) {
    const auto repeat = integer_at(line, "repeat");
    keys.insert(text_at(line, "id") + (repeat ? fmt::format(" {}", *repeat) : ""));
  }
  return keys;
}

void check_refused(const Project& project, Strings options, const std::string& cause) {
  options.insert(options.begin(), {"run", "matrix.toml"});
  const Ran ran = project.wfcore(options);
  CHECK(ran.code == 2);
  CHECK_CONTAINS(ran.err, cause);
}

/// An agent that fails on its first start, and on every third after it.
void write_flaky_matrix(const Project& project, std::string_view more = "") {
  project.matrix("'local'", "'reference', 'flaky'", "'toy'",
                 fmt::format(R"toml({}
[harness.flaky]
plugin = 'command'
argv = ['sh', '-c', 'echo >> "$0"; [ $(($(wc -l < "$0") % 3)) != 1 ] && exec python3 "$1"', '{}', '{}']
)toml",
                             more, (project / "starts").string(),
                             (source_dir() / "tests/doubles/agent/agent.py").string()));
}

} // namespace

TEST_CASE("the shards of any count cover the plan exactly once, and evenly") {
  const Project project;
  project.matrix("'bubblewrap'", "'reference'", "'workplace'",
                 "exposures = ['tools', 'shell']\nchecks = ['provider', 'harness/*/faults.*']\n"
                 "[environment.workplace]\ntasks = 'all'");
  for (const char* repeat : {"1", "3"}) {
    const Keys whole = planned(project, {"--repeat", repeat});
    for (const int count : {1, 2, 7}) {
      Keys joined;
      for (int index = 1; index <= count; ++index) {
        Keys shard =
            planned(project, {"--repeat", repeat, "--shard", fmt::format("{}/{}", index, count)});
        CHECK(std::ssize(shard) >= 24 / count);
        joined.merge(shard);
      }
      CHECK(joined == whole);
    }
  }
  for (const char* wrong : {"0/2", "3/2", "1", "1/", "-1/2", "1/2x", "1/0", "a/b"}) {
    check_refused(project, {fmt::format("--shard={}", wrong)}, "--shard takes I/N");
  }
  CHECK(project.wfcore({"run", "matrix.toml", "--shard", "99/99"}).code == 0);
}

TEST_CASE("a family is a part of the matrix, and two are their union") {
  const Project project;
  const auto write = [&](std::string_view more) {
    project.matrix("'bubblewrap', 'local'", "'reference'", "'workplace'",
                   fmt::format(R"(exposures = ['tools', 'cli']
checks = ['provider']
[environment.workplace]
tasks = 'all'
[family.quick]
providers = ['bubblewrap']
tasks = ['reply-to-l*']
[family.shell]
exposures = ['cli']
tasks = ['reply-to-latest']
checks = ['provider/local/lifecycle.create']
{})",
                               more));
  };
  write("");
  const auto id = [](const char* provider, const char* exposure) {
    return fmt::format("{}/reference/workplace/{}/scripted/reply-to-latest", provider, exposure);
  };
  CHECK(planned(project, {"--family", "quick"}) ==
        Keys{id("bubblewrap", "tools"), id("bubblewrap", "cli")});
  CHECK(planned(project, {"--family", "quick", "--family", "shell"}) ==
        Keys{id("bubblewrap", "tools"), id("bubblewrap", "cli"), id("local", "cli"),
             "provider/local/lifecycle.create"});
  check_refused(project, {"--family", "quik"}, "did you mean 'quick'");
  check_refused(project, {"--family", "quick", "--only", "local/*"}, "matches no episode");
  write("harnesses = ['codex']");
  check_refused(project, {}, "matrix.toml:16: this matrix runs no harness 'codex'");
  write("[family.other]\ntasks = ['reply-to-lates']");
  check_refused(project, {}, "did you mean 'reply-to-latest'");
}

TEST_CASE("repeats give a flake's rate, and what clean ones rule out") {
  Project project;
  write_flaky_matrix(project);
  const Ran ran = project.run({"--repeat", "9", "--jobs", "1"});
  CHECK(ran.code == 1);
  CHECK(ran.lines.size() == 18);
  CHECK_CONTAINS(ran.out, " failed 3 of 9 attempts: 33% (95%: 12% to 65%)");
  CHECK_CONTAINS(ran.out, "1 episode passed 9 times of 9, which rules out a flake rate of 28.4%");
}

TEST_CASE("a pass after a failure is flaky, and keeps both attempts") {
  Project project;
  write_flaky_matrix(project, "[run]\nretries = 1");
  const Ran ran = project.run();
  CHECK(ran.code == 0);
  const json::value& line = ran.of("flaky");
  CHECK(text_at(line, "status") == "flaky");
  REQUIRE(array_at(line, "attempts").size() == 2);
  CHECK_CONTAINS(ran.evidence(array_at(line, "attempts")[0], "result.json"), "never reached");
  CHECK_CONTAINS(ran.out, " failed 1 of 2 attempts");
}

TEST_CASE("--failed runs the last run's failures, and is an error if there were none") {
  Project project;
  write_flaky_matrix(project);
  check_refused(project, {"--failed"}, "there is no run under out/");
  CHECK(project.wfcore({"run", "matrix.toml"}).code == 1);
  const Ran again = project.run({"--failed"});
  CHECK(text_at(again.only(), "harness") == "flaky");
  check_passed(again.only());
  check_refused(project, {"--failed", again.folder}, "nothing failed in");
}
