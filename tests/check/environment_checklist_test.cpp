#include "kit/project.hpp"

using namespace wfcore;
using namespace wfcore::test;

namespace {

/// The items that did not pass, with their reasons.
StringMap not_passed(const std::string& environment, const std::string& settings,
                     const std::string& only = "*") {
  const Project project;
  project.matrix("'bubblewrap'", "'reference'", "'" + environment + "'",
                 fmt::format("[environment.{}]\n{}", environment, settings));
  const Ran ran = project.wfcore(
      {"check", "environment", environment, "--matrix", "matrix.toml", "--json", "--only", only});
  REQUIRE_MESSAGE(!ran.out.empty(), ran.err);
  StringMap found;
  for (const json::value& line : parse_lines(ran.out)) {
    if (text_at(line, "status") != "pass") {
      found[text_at(line, "id")] = text_at(line, "status") + ": " + text_at(line, "reason");
    }
  }
  CHECK((ran.code == 0) == found.empty());
  CHECK(project.sandboxes().empty());
  return found;
}

void check_caught(const std::string& settings, const std::string& item, const std::string& reason) {
  INFO(settings);
  const std::string said = not_passed("toy", settings, item)[item];
  CHECK_CONTAINS(said, "fail: ");
  CHECK_CONTAINS(said, reason);
}

} // namespace

TEST_CASE("sound environments pass the environment checklist") {
  for (const char* environment : {"toy", "workplace"}) {
    const StringMap found = not_passed(environment, "");
    CHECK_MESSAGE(found.empty(), dump(to_json(found)));
  }
}

TEST_CASE("broken environments are caught item by item") {
  check_caught(R"(last_schema = '{"type": "object", "properties": {"text": {"type": "strin"}}}')",
               "tools.schemas", "the schema of second");
  check_caught(R"(last_schema = '{"type": "object", "required": ["txet"]}')", "tools.schemas",
               "requires 'txet'");
  check_caught("verify = 'false'", "solutions.score-1", "1 task did not score 1");
  check_caught("fault = 'unstable-state'", "solutions.repeatable",
               "another reward or state the second time");
  check_caught("verify = 'true'", "tasks.smoke-needs-work", "scores 1 when nothing is done");
  check_caught("fault = 'shared-state'", "episodes.share-no-state", "beside one that is solved");
  check_caught("fault = 'trusts-arguments'", "calls.bad-call", "broke the environment");
  check_caught("fault = 'call-crashes'", "calls.bad-call", "crashed with SIGSEGV");
  check_caught("fault = 'never-errs'", "calls.bad-call",
               "lacks a required argument, and is no error");
  check_caught("fault = 'leaks-variable'", "leaks.variables",
               "the variable JUDGE holds the evaluator's name");
  check_caught("fault = 'leaks-file'", "leaks.files",
               "/tmp/expected.json holds the solution of task echo");
  check_caught("fault = 'leaks-help'", "leaks.help", "the help of second holds the solution");
  check_caught("fault = 'leaks-answer'", "leaks.answers", "holds the evaluator's name, ToyBench");
}

TEST_CASE("the WorkBench tasks that score 1 when nothing is done are listed") {
  SKIP_UNLESS(fs::exists(workbench_dir()), no_workbench);
  const Project project;
  project.matrix(
      "'bubblewrap'", "'reference'", "'workplace'",
      fmt::format("[environment.workplace]\ndata = '{0}/data'\ntasks_file = '{0}/tasks.jsonl'",
                  workbench_dir().string()));
  const Ran ran = project.wfcore(
      {"check", "environment", "workplace", "--matrix", "matrix.toml", "--only", "tasks.idle"});
  CHECK(ran.code == 0);
  CHECK_CONTAINS(ran.out, "124 of 690 tasks score 1 when nothing is done: ");
}
