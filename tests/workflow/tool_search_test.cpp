#include "kit/project.hpp"

using namespace wfcore;
using namespace wfcore::test;

TEST_CASE("real harnesses that hide their tools find them all, and reach the same state") {
  const StringMap search_tools{
      {"hermes", "tool_search"}, {"claude-code", "ToolSearch"}, {"codex", "tool_search"}};
  std::string tables = "[run]\nevidence = 'all'\n";
  for (const auto& [harness, tool] : search_tools) {
    tables += fmt::format("[harness.{}]\ntool_search = true\n", harness);
  }
  Project project;
  project.matrix("'bubblewrap'", std::string(real_harnesses) + ", 'reference'", "'workplace'",
                 tables);
  project.install();
  const Ran ran = project.run();
  CHECK(ran.code == 0);
  for (const auto& [harness, tool] : search_tools) {
    INFO(harness);
    const json::value& line = ran.of(harness);
    check_passed(line);
    CHECK(text_at(line, "state_digest") == text_at(ran.of("reference"), "state_digest"));
    // The first request showed the search, and none of the workplace's tools.
    const Strings shown = strings_at(parse_json(ran.evidence(line, "tools.json")), "shown");
    CHECK(has(shown, tool));
    CHECK(!contains(join(shown), "workplace"));
  }
}

TEST_CASE("Codex is told a model that it knows, and is tested with the tools of that model") {
  Project project;
  project.matrix("'bubblewrap'", "'codex', 'direct', 'code-mode', 'overridden'", "'toy'", R"(
exposures = ["tools", "cli"]
[harness]
direct = { plugin = "codex", tool_search = false }
code-mode = { plugin = "codex", model = "gpt-6.3-astra" }
overridden = { plugin = "codex", config = ['model="unknown"'] }
[run]
evidence = "all"
)");
  project.install();
  const Ran ran = project.run();
  CHECK_MESSAGE(ran.code == 0, ran.out);
  REQUIRE(ran.lines.size() == 8);
  const StringMap first_tool{{"codex", "tool_search"},
                             {"direct", "mcp__toy.first"},
                             {"code-mode", "functions.exec"},
                             {"overridden", "mcp__toy.first"}};
  for (const json::value& line : ran.lines) {
    const std::string harness = text_at(line, "harness");
    INFO(harness);
    CHECK(contains(ran.evidence(line, "harness.stdout"), "fallback metadata") ==
          (harness == "overridden"));
    if (text_at(line, "exposure") == "tools") {
      const Strings shown = strings_at(parse_json(ran.evidence(line, "tools.json")), "shown");
      CHECK(has(shown, first_tool.at(harness)));
    }
  }
}

TEST_CASE("a tool that the search does not find breaks tool-delivery") {
  Project project;
  // The model then asks for names that Claude Code does not know.
  project.matrix("'bubblewrap'", "'claude-code'", "'toy'",
                 "[harness.claude-code]\ntool_search = true\nconstraints.tool_prefix = 'other__'");
  project.install();
  const Ran ran = project.run();
  CHECK(ran.code == 1);
  check_failed(ran.only(), "tool-delivery", "tool search did not find");
}

TEST_CASE("a program gets one model's name in its variable, its placeholder and /v1/models") {
  Project project;
  project.matrix("'bubblewrap'", "'mine'", "'toy'", R"toml(
[harness.mine]
plugin = "command"
model = "glm-5.3"
argv = ["python3", "-c", """
import json, os, sys, urllib.request
key = {"Authorization": "Bearer " + os.environ["WF_TOKEN"]}
request = urllib.request.Request(os.environ["WF_MODEL_URL"] + "/models", headers=key)
listed = json.load(urllib.request.urlopen(request))["data"][0]["id"]
print(os.environ["WF_MODEL"], sys.argv[1], listed)
""", "{model}"]
)toml");
  const Ran ran = project.run();
  CHECK(ran.evidence(ran.only(), "harness.stdout") == "glm-5.3 glm-5.3 glm-5.3\n");
}
