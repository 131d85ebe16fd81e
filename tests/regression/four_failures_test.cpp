// The four failures that every component's own tests missed. Each runs real harnesses, and then
// puts its fault back.

#include "kit/project.hpp"

#include <set>

using namespace wfcore;
using namespace wfcore::test;

TEST_CASE("1: the sandbox is connected to every harness") {
  Project project;
  project.matrix("'bubblewrap'", real_harnesses, "'workplace'");
  project.install();
  const Ran ran = project.run();
  CHECK(ran.code == 0);
  REQUIRE(ran.lines.size() == 3);
  for (const json::value& line : ran.lines) {
    check_passed(line);
    CHECK(array_at(line, "calls").size() == 2);
    CHECK(canonical_calls(line) == canonical_calls(ran.of("hermes")));
    CHECK(field(line, "state_digest") == field(ran.of("hermes"), "state_digest"));
  }

  // A provider whose exec reports success and is joined to nothing.
  project.matrix("'faulty-box'", "'hermes'", "'workplace'",
                 "[provider.faulty-box]\nfaults = ['runs-nothing']");
  const Ran unconnected = project.run();
  CHECK(unconnected.code == 1);
  check_failed(unconnected.only(), "sandbox", "cannot reach the host");
}

TEST_CASE("2: sandbox names fit a limit of 19 characters") {
  const std::string strict =
      "[provider.faulty-box]\nfaults = ['openshell-names']\n"
      "[environment.toy]\nid = 'A_task whose name is far longer than nineteen'\n";
  Project project;
  project.matrix("'faulty-box'", real_harnesses, "'toy'", strict);
  project.install();
  std::set<std::string> names;
  for (const json::value& line : project.run().lines) {
    check_passed(line);
    CHECK(text_at(line, "sandbox_name").size() <= 19);
    names.insert(text_at(line, "sandbox_name"));
  }
  CHECK(names.size() == 3);

  project.matrix(
      "'faulty-box'", "'hermes'", "'toy'",
      strict +
          "[provider.faulty-box.constraints]\nname_max_length = 64\nname_pattern = '[a-z]{20,}'");
  check_failed(project.run().only(), "sandbox", "name exceeds maximum length (20 > 19)");
}

TEST_CASE("3: tools cannot go missing with MCP switched off") {
  Project project;
  project.matrix("'bubblewrap'", "'hermes', 'declared-off', 'switched-off', 'no-extra'",
                 "'workplace'", R"(
[harness.declared-off]
plugin = "hermes"
constraints = { mcp = [] }
[harness.switched-off]
plugin = "hermes"
toolsets = ["terminal", "no_mcp"]
[harness.no-extra]
plugin = "hermes"
extras = []
)");
  project.install();
  const Ran ran = project.run();
  CHECK(ran.code == 1);
  check_passed(ran.of("hermes"));
  check_skipped(ran.of("declared-off"), "no-mcp", "declares mcp = []");
  check_failed(ran.of("switched-off"), "tool-delivery",
               "switched-off listed 27 and showed the model 0");
  check_failed(ran.of("no-extra"), "tool-delivery",
               "workplace offered 27 tools; no-extra never connected to the MCP server, and the "
               "model saw none");
}

TEST_CASE("4: a verifier cannot depend on one harness's tool names") {
  const std::string harnesses = "'claude-code', 'codex', 'hermes-old'";
  const std::string old_hermes = "[harness.hermes-old]\nplugin = 'hermes'\nversion = '0.18.0'\n";
  Project project;
  project.matrix("'bubblewrap'", harnesses, "'toy'", old_hermes);
  project.install();
  const Ran ran = project.run();
  CHECK(ran.code == 0);
  const StringMap seen_as{{"claude-code", "mcp__toy__first"},
                          {"codex", "mcp__toy.first"},
                          {"hermes-old", "mcp_toy_first"}};
  for (const auto& [harness, name] : seen_as) {
    check_passed(ran.of(harness));
    CHECK(text_at(array_at(ran.of(harness), "calls").at(0), "seen_as") == name);
    CHECK(canonical_calls(ran.of(harness)) == canonical_calls(ran.of("codex")));
  }

  project.matrix("'bubblewrap'", harnesses, "'toy'",
                 old_hermes + "[environment.toy]\nclaude_names = true");
  const Ran biased = project.run();
  check_passed(biased.of("claude-code"));
  check_failed(biased.of("codex"), "verification", "reward 0 where 1 is expected");
  check_failed(biased.of("hermes-old"), "verification", "reward 0 where 1 is expected");
  CHECK(text_at(biased.lines.back(), "kind") == "parity");
}
