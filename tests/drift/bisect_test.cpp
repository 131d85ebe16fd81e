#include "features/bisect/bisection.hpp"

#include "install/releases.hpp"
#include "kit/background.hpp"
#include "kit/project.hpp"
#include "runtime/machine.hpp"

#include <bit>
#include <random>
#include <set>

using namespace wfcore;
using namespace wfcore::test;

TEST_CASE("the search ends at the narrowest range that can be known, in few trials") {
  std::mt19937 random(6); // NOLINT(bugprone-random-generator-seed,cert-*): a failure must repeat
  for (int round = 0; round < 3000; ++round) {
    const std::size_t count = 2 + random() % 70;
    const std::size_t culprit = 1 + random() % (count - 1);
    const std::size_t untestable_share = random() % 4;
    std::vector<Finding> truth;
    for (std::size_t place = 0; place < count; ++place) {
      const bool inner = place > 0 && place + 1 < count;
      truth.push_back(inner && random() % 4 < untestable_share ? Finding::untestable
                      : place < culprit                        ? Finding::good
                                                               : Finding::bad);
    }
    std::set<std::size_t> asked{0, count - 1};
    int answers = 0;
    const Boundary found = bisect(count, [&](std::size_t place) {
      REQUIRE(asked.insert(place).second);
      answers += truth.at(place) != Finding::untestable ? 1 : 0;
      return truth.at(place);
    });
    CAPTURE(round);
    REQUIRE(truth.at(found.last_good) == Finding::good);
    REQUIRE(truth.at(found.first_bad) == Finding::bad);
    for (std::size_t place = found.last_good + 1; place < found.first_bad; ++place) {
      REQUIRE(truth[place] == Finding::untestable);
    }
    REQUIRE(answers <= static_cast<int>(std::bit_width(count - 2)));
  }
}

TEST_CASE("releases are in their own registry's order") {
  // The examples of semver.org and of PEP 440.
  const std::map<std::string, Strings> ascending{
      {"npm",
       {"1.0.0-alpha", "1.0.0-alpha.1", "1.0.0-alpha.beta", "1.0.0-beta", "1.0.0-beta.2",
        "1.0.0-beta.11", "1.0.0-rc.1", "1.0.0", "1.9.0", "1.10.0"}},
      {"pypi",
       {"1.dev0",
        "1.0.dev456",
        "1.0a1",
        "1.0a2.dev456",
        "1.0a12.dev456",
        "1.0a12",
        "1.0b1.dev456",
        "1.0b2",
        "1.0b2.post345.dev456",
        "1.0b2.post345",
        "1.0rc1.dev456",
        "1.0rc1",
        "1.0",
        "1.0+abc.5",
        "1.0+abc.7",
        "1.0+5",
        "1.0.post456.dev34",
        "1.0.post456",
        "1.0.15",
        "1.1.dev1",
        "1!0.1"}}};
  for (const auto& [source, versions] : ascending) {
    for (std::size_t left = 0; left < versions.size(); ++left) {
      for (std::size_t right = 0; right < versions.size(); ++right) {
        CHECK(release_before(source, versions[left], versions[right]) == (left < right));
      }
    }
  }
  const Strings listed{"1.10", "1.2rc1", "1.2", "0.9", "1.2.post1", "3.0", "1.0.0"};
  CHECK(releases_between("pypi", listed, "1.0", "2.0") ==
        Strings{"1.0", "1.2", "1.2.post1", "1.10", "2.0"});
  CHECK(releases_between("pypi", listed, "1.2", "1.0a1") ==
        Strings{"1.2", "1.2rc1", "1.0.0", "1.0a1"});
}

TEST_CASE("bisect and --latest follow the user's npm registry, past a release that is lost") {
  SKIP_UNLESS(find_program("npm"), "needs npm");
  const Machine machine;
  Project project;
  const Background registry(
      {.argv = {"python3", source_dir() / "tests/drift/registry.py", "1.0.0=none", "1.9.0=none",
                "1.10.0-rc.1=mcp-off", "1.10.0=lost", "1.11.0=mcp-off"},
       .cwd = project.path()});
  wait_until([&] { return fs::exists(project / "port"); });
  project.wrapper = {"env", "WFCORE_CACHE=" + machine.cache().string(),
                     "npm_config_cache=" + (project / "npm").string(),
                     "npm_config_noproxy=127.0.0.1",
                     "npm_config_registry=http://127.0.0.1:" + read_file(project / "port")};
  project.matrix("'bubblewrap'", "'drifter', 'reference'", "'toy'",
                 fmt::format(R"toml([harness.drifter]
plugin = 'command'
npm = 'drifter'
version = '1.0.0'
program = 'drifter'
folder = '{}/tests/doubles/agent'
argv = ['sh', '-c', 'exec python3 "$0" $("$1")', '{{folder}}/agent.py', '{{program}}']
)toml",
                             source_dir().string()));
  const auto bisecting = [&](const char* id, const char* good, const char* bad, const char* out) {
    return project.wfcore(
        {"bisect", "matrix.toml", id, "--good", good, "--bad", bad, "--out", out});
  };
  const Ran ranged = bisecting("*/drifter/*", "1.0.0", "1.11.0", "ranged");
  INFO(ranged.out, ranged.err);
  CHECK(ranged.code == 3);
  CHECK_CONTAINS(ranged.out, "1.10.0   passed over");
  CHECK_CONTAINS(ranged.out, "is one of 1.10.0, 1.11.0, of which only the last could be tested; "
                             "the last good one is 1.9.0");
  CHECK(fs::exists(project / "ranged/1.11.0/episodes/bubblewrap/drifter"));

  CHECK_CONTAINS(bisecting("*/drifter/*", "1.11.0", "1.0.0", "a").err, "--good 1.11.0 is not good");
  CHECK_CONTAINS(bisecting("*/drifter/*", "1.0.0", "../x", "b").err,
                 "--bad: the package's version");
  CHECK_CONTAINS(bisecting("*", "1.0.0", "1.9.0", "b").err, "matches 2, and bisect takes one");
  CHECK_CONTAINS(bisecting("*/reference/*", "1.0.0", "1.9.0", "b").err, "has no harness with");

  CHECK_CONTAINS(text_at(project.run({"--latest"}).of("drifter"), "fix"),
                 "wfcore install matrix.toml --latest");
  REQUIRE(project.wfcore({"install", "matrix.toml", "--latest"}).code == 0);
  const Ran latest = project.run({"--latest"});
  check_failed(latest.of("drifter"), "tool-delivery", "never connected");
  check_passed(latest.of("reference"));
  const json::value record = parse_json(read_file(latest.folder / "run.json"));
  CHECK(flag_at(field(record, "selection"), "latest"));
  CHECK(has(strings_at(record, "again"), "--latest"));
}

TEST_CASE("bisect and diff find the real Hermes release that changed its tool names") {
  Project project;
  project.matrix("'bubblewrap'", "'hermes'", "'workplace'", R"(
checks = ["harness/hermes/tools.naming-plain"]
[harness.hermes]
constraints = { tool_prefix = "mcp_", tool_separator = "_" }
)");
  const Ran found = project.wfcore(
      {"bisect", "matrix.toml", "*/tools.naming-plain", "--good", "0.18.0", "--bad", "0.19.0"});
  REQUIRE_MESSAGE(found.code == 0, found.out, found.err);
  CHECK_CONTAINS(found.out,
                 "first bad release of hermes-agent is 0.18.1; the last good one is 0.18.0");
  CHECK_CONTAINS(found.out, "but showed the model mcp__");

  // Left to itself, the plugin declares each release's naming, and so no episode has a warning.
  project.matrix("'bubblewrap'", "'hermes'", "'workplace'");
  check_passed(project.run({"--release", "hermes=0.18.0"}).only());
  check_passed(project.run({"--release", "hermes=0.18.1"}).only());
  const Ran diff = project.wfcore({"diff", "run1", "run2"});
  CHECK(diff.code == 0);
  CHECK_CONTAINS(diff.out, "release   0.18.0 -> 0.18.1");
  CHECK_CONTAINS(diff.out, "tool names   mcp_{server}_{tool} -> mcp__{server}__{tool}");
}
