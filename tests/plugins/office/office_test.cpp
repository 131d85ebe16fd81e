#include "kit/project.hpp"

using namespace wfcore;
using namespace wfcore::test;

TEST_CASE("every office task ends alike with every harness, wherever the plan allows") {
  Project project;
  project.matrix("'bubblewrap'", std::string(real_harnesses) + ", 'reference'", "'office'",
                 "exposures = '*'\n[environment.office]\ntasks = 'all'");
  project.install();
  const Ran ran = project.run();
  CHECK(ran.code == 0);
  REQUIRE(ran.lines.size() == 4 * 3 * 4);
  StringMap digests;
  for (const json::value& line : ran.lines) {
    // These two put a prefix before the 56 characters, and Chat Completions takes 64.
    if (text_at(line, "exposure") == "tools" &&
        has({"hermes", "reference"}, text_at(line, "harness"))) {
      check_skipped(line, "tool-name-too-long",
                    "mcp__office__google_workspace_admin_list_licenses_for_product_and_sku");
      continue;
    }
    check_passed(line);
    const std::string digest = text_at(line, "state_digest");
    CHECK(digests.emplace(text_at(line, "task"), digest).first->second == digest);
  }
}

TEST_CASE("file content stays out of the conversation") {
  Project project;
  project.matrix("'bubblewrap'", "'reference'", "'office'",
                 "exposures = ['cli']\n[run]\nevidence = 'all'");
  const Ran ran = project.run();
  const std::string conversation = ran.evidence(ran.only(), "conversation.json");
  CHECK_CONTAINS(conversation, "sheet.csv");
  CHECK_FALSE(contains(conversation, "hotel"));
}

TEST_CASE("a wrong file scores 0, and a path that cannot be used is the model's own error") {
  Project project;
  project.write(
      "replay.jsonl",
      R"({"task": "total-expenses", "reward": 0, "calls": [)"
      R"({"name": "drive_download_file", "arguments": {"name": "logo.bin", "path": "/usr/logo"}},)"
      R"({"name": "mail_reply", "arguments": {"message_id": "m1", "body": "x", "attachments": ["absent"]}},)"
      R"({"name": "drive_download_file", "arguments": {"name": "expenses-march.csv", "path": "total.txt"}},)"
      R"({"name": "mail_reply", "arguments": {"message_id": "m1", "body": "x", "attachments": ["total.txt"]}}]})");
  project.matrix(
      "'bubblewrap'", "'reference'", "'office'",
      "exposures = ['cli']\nmodels = ['m']\n[model.m]\nkind = 'replay'\nfile = 'replay.jsonl'");
  const json::value line = project.run().only();
  check_passed(line);
  std::vector<bool> errors;
  for (const json::value& call : array_at(line, "calls")) {
    errors.push_back(flag_at(call, "is_error"));
  }
  CHECK(errors == std::vector{true, true, false, false});
}

TEST_CASE("office passes the environment checklist") {
  const Ran ran = Project().wfcore({"check", "environment", "office"});
  CHECK(ran.code == 0);
  CHECK_CONTAINS(ran.out, "\n13 pass\n");
}
