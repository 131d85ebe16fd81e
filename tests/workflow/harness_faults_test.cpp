// Faults that people have met in harnesses and models, through whole episodes.

#include "kit/project.hpp"

using namespace wfcore;
using namespace wfcore::test;

namespace {

/// One episode of the test agent on the toy environment.
json::value agent_episode(std::string_view faults, const std::string& tables = "") {
  Project project;
  project.matrix("'bubblewrap'", "'mine'", "'toy'", tables + "\n" + agent_table("mine", faults));
  return project.run().only();
}

std::string failing_model(int status, int after) {
  return fmt::format("[model.scripted]\nfail_status = {}\nfail_after = {}\n", status, after);
}

const std::string long_tool =
    "[environment.toy]\ntools = ['google_workspace_admin_list_licenses_for_product_and_sku_id']\n";

} // namespace

TEST_CASE("side requests, retries and left-over daemons break no seam") {
  check_passed(agent_episode("'asks-for-titles', 'retries', 'leaves-daemon'"));
}

TEST_CASE("a model request that comes before a slow tool listing breaks tool-delivery") {
  check_failed(agent_episode("'impatient'", "[environment.toy]\nmcp_initialize_delay_ms = 60000"),
               "tool-delivery", "first model request came before the tool listing");
}

TEST_CASE("real Codex drops slow tools unless the server is required") {
  Project project;
  project.matrix("'bubblewrap'", "'codex', 'hasty'", "'toy'", R"(
[environment.toy]
mcp_initialize_delay_ms = 5000
[harness.hasty]
plugin = "codex"
config = ["mcp_servers.toy.required=false"]
)");
  project.install();
  const Ran ran = project.run();
  check_passed(ran.of("codex"));
  check_failed(ran.of("hasty"), "tool-delivery",
               "first model request came before the tool listing");
}

TEST_CASE("a harness that shows no tool at all is blamed for delivery, not for the model") {
  check_failed(agent_episode("'mcp-off'"), "tool-delivery", "never connected to the MCP server");
}

TEST_CASE("a cursor that is not followed names the missing tools") {
  const std::string paged = "[environment.toy]\nmcp_page_size = 1";
  check_passed(agent_episode("", paged));
  check_failed(agent_episode("'first-page-only'", paged), "tool-delivery",
               "a cursor was issued after 1 and mine did not follow it; missing: second");
}

TEST_CASE("a schema that makes the harness drop every tool is named") {
  const auto with_schema = [](const char* schema) {
    return agent_episode("'drops-all-for-one-schema'",
                         fmt::format("[environment.toy]\nlast_schema = '{}'", schema));
  };
  const json::value any_of = with_schema(R"({"anyOf": [{"type": "object"}]})");
  check_failed(any_of, "tool-delivery", "listed 2 and showed the model 0");
  check_failed(any_of, "tool-delivery", "the schema of second is unusual: it has a root anyOf");
  check_failed(with_schema(R"({"type": "object", "properties": {"text": true}})"), "tool-delivery",
               "a property 'text' that is plain true");
}

TEST_CASE("tools that are cleaned to one name are a skip if declared, and else a failure") {
  Project project;
  project.matrix("'bubblewrap'", "'hermes', 'mine'", "'toy'",
                 "[environment.toy]\ntools = ['a-b', 'a_b']\n" + agent_table("mine"));
  const Ran ran = project.run();
  check_skipped(ran.of("hermes"), "tool-name-collision",
                "a-b and a_b the same name, mcp__toy__a_b");
  check_failed(ran.of("mine"), "tool-delivery", "a-b and a_b may have been cleaned to one name");
}

TEST_CASE("a name past the model API's limit is a skip if declared, and else a failure") {
  Project project;
  project.matrix("'bubblewrap'", "'reference', 'claude-code', 'mine'", "'toy'",
                 long_tool + agent_table("mine"));
  project.install();
  const Ran ran = project.run();
  const json::value& skip = ran.of("reference");
  check_skipped(skip, "tool-name-too-long",
                "mcp__toy__google_workspace_admin_list_licenses_for_product_and_sku_id");
  CHECK_CONTAINS(text_at(skip, "reason"), "69");
  CHECK_CONTAINS(text_at(skip, "reason"), "64");
  CHECK_CONTAINS(text_at(skip, "fix"), "cli exposure");
  check_passed(ran.of("claude-code"));
  check_failed(ran.of("mine"), "tool-delivery", "the model API refused the tools");
}

TEST_CASE("a call that is cancelled for want of approval quotes what the model was told") {
  check_failed(
      agent_episode("'needs-approval'"), "tool-call",
      "requested but never received; the model was told: \"The user cancelled this call.\"");
}

TEST_CASE("harnesses that join names differently have the same ledger") {
  const json::value single = agent_episode("'single-underscore'");
  const json::value twice = agent_episode("");
  check_passed(single);
  check_passed(twice);
  CHECK(canonical_calls(single) == canonical_calls(twice));
  CHECK(text_at(array_at(single, "calls").at(0), "seen_as") == "mine_first");
  CHECK(text_at(array_at(twice, "calls").at(0), "seen_as") == "mine__first");
}

TEST_CASE("naming that differs from the declaration is a warning") {
  const json::value line = agent_episode("", "[harness.mine.constraints]\ntool_prefix = 'x_'");
  CHECK(text_at(line, "status") == "pass");
  CHECK_CONTAINS(join(strings_at(line, "warnings")),
                 "gives x_first, but showed the model mine__first");
}

TEST_CASE("changed arguments, doubled calls and cut results break tool-call") {
  check_failed(agent_episode("'changes-case'"), "tool-call", "'text' was sent as");
  check_failed(agent_episode("'calls-twice'"), "tool-call",
               "arrived more often than the model called it");
  check_failed(agent_episode("'cuts-results'"), "tool-call", "did not get back whole");
}

TEST_CASE("a cut prompt or a wrong key breaks the model seam") {
  check_failed(agent_episode("'cuts-prompt'"), "model",
               "no user message held the task's prompt whole");
  check_failed(agent_episode("'wrong-token', 'mcp-off'"), "model",
               "POST /v1/chat/completions: 401");
}

TEST_CASE("a model error never passes, though the harness exits 0") {
  const json::value unauthorised = agent_episode("", failing_model(401, 0));
  check_failed(unauthorised, "model", "the model answered 401");
  check_failed(unauthorised, "model", "exit status 0");
  check_failed(agent_episode("", failing_model(402, 1)), "model", "the model answered 402");
}

TEST_CASE("a model error never passes with a real harness") {
  Project project;
  project.matrix("'bubblewrap'", real_harnesses, "'toy'", failing_model(402, 1));
  project.install();
  const Ran ran = project.run();
  REQUIRE(ran.lines.size() == 3);
  for (const json::value& line : ran.lines) {
    check_failed(line, "model", "the model answered 402");
  }
}

TEST_CASE("a hang after a quota error gives the error first") {
  const json::value line =
      agent_episode("'hangs-on-error'", failing_model(429, 0) + "[run]\ntimeout_seconds = 4");
  check_failed(line, "model",
               "the model answered 429 (The quota is used up.); then mine hung, and was stopped at "
               "the deadline of 4 s");
}

TEST_CASE("a harness that stays alive or reports failure keeps its reward") {
  const json::value alive = agent_episode("'stays-alive'", "[run]\nexit_grace_seconds = 1");
  check_failed(alive, "completion", "still running 1 s after the model's last turn");
  CHECK(number_at(alive, "reward") == 1.0);
  check_failed(agent_episode("'exits-1'"), "completion", "exit status 1");
}

TEST_CASE("a program that is not there breaks launch") {
  Project project;
  project.matrix("'bubblewrap'", "'command'", "'toy'",
                 "[harness.command]\nargv = ['no-such-agent']");
  check_failed(project.run().only(), "launch",
               "cannot run no-such-agent: No such file or directory");
}

TEST_CASE("output one byte past the limit is marked as cut") {
  Project project;
  project.matrix("'bubblewrap'", "'mine'", "'toy'",
                 "[run]\nevidence = 'all'\n" + agent_table("mine", "'floods'"));
  const Ran ran = project.run();
  CHECK_CONTAINS(last_words(ran.evidence(ran.only(), "harness.stderr")),
                 "cut at the limit of 1048576 bytes; 1 more");
}

TEST_CASE("every bundled harness runs shell steps and takes awkward text whole") {
  Project project;
  project.matrix(
      "'bubblewrap'", std::string(real_harnesses) + ", 'reference'", "'toy'",
      "[environment.toy]\nshell = 'echo \"a  b\" > made'\nverify = 'grep -qx \"a  b\" made'");
  project.install();
  const Ran ran = project.run();
  REQUIRE(ran.lines.size() == 4);
  for (const json::value& line : ran.lines) {
    check_passed(line);
  }
}
