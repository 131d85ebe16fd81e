#include "features/drift/diff.hpp"

#include "kit/project.hpp"

using namespace wfcore;
using namespace wfcore::test;

namespace {

Result episode(const std::string& task, const std::string& status, const std::string& seam = "",
               double seconds = 1) {
  return {.id = "box/agent/toy/tools/scripted/" + task,
          .harness = "agent",
          .task = task,
          .status = enum_named<Status>(status).value(),
          .seam = enum_named<Seam>(seam),
          .seconds = Durations{seconds}};
}

RunDigest run_of(const std::vector<Result>& lines, std::string_view record = "{}") {
  RunDigest run{parse_json(record)};
  for (const Result& line : lines) {
    run.add(line);
  }
  return run;
}

std::string change_of(const std::vector<Result>& old, const std::vector<Result>& now) {
  const Diff diff = compare_runs(run_of(old), run_of(now));
  REQUIRE(diff.changes.size() <= 1);
  return diff.changes.empty() ? "none" : name_of(diff.changes.front().kind);
}

} // namespace

TEST_CASE("each change of status has its kind") {
  const Result pass = episode("a", "pass");
  const Result fail = episode("a", "fail", "model");
  CHECK(change_of({pass}, {pass}) == "none");
  CHECK(change_of({fail}, {fail}) == "none");
  CHECK(change_of({pass}, {fail}) == "newly-failing");
  CHECK(change_of({}, {fail}) == "newly-failing");
  CHECK(change_of({fail}, {episode("a", "fail", "launch")}) == "newly-failing");
  CHECK(change_of({pass}, {episode("a", "error")}) == "newly-failing");
  CHECK(change_of({episode("a", "xfail", "model")}, {episode("a", "xpass")}) == "newly-failing");
  CHECK(change_of({fail}, {pass}) == "mended");
  CHECK(change_of({fail}, {episode("a", "skip")}) == "newly-skipped");
  CHECK(change_of({fail}, {episode("a", "xfail", "model")}) == "changed");
  CHECK(change_of({pass}, {episode("a", "flaky")}) == "changed");
  CHECK(change_of({fail}, {}) == "gone");
  CHECK(change_of({}, {pass}) == "added");
  CHECK(change_of({pass, pass, pass}, {pass, fail, pass}) == "newly-failing");

  const Result parity{
      .kind = ResultKind::parity, .id = "*/*/toy", .status = Status::fail, .episodes = {pass.id}};
  CHECK(change_of({pass, parity}, {pass}) == "mended");
  CHECK(change_of({parity}, {}) == "gone");
}

TEST_CASE("slower takes both a ratio and a floor, by the median of the repeats") {
  const auto taking = [](double seconds) { return episode("a", "pass", "", seconds); };
  CHECK(change_of({taking(4)}, {taking(7)}) == "slower");
  CHECK(change_of({taking(0.1)}, {taking(1.5)}) == "none");
  CHECK(change_of({taking(60)}, {taking(70)}) == "none");
  CHECK(change_of({taking(4)}, {taking(4), taking(90), taking(4)}) == "none");
}

TEST_CASE("200 failures of one cause and 27 renamed tools are an entry each") {
  std::vector<Result> old;
  std::vector<Result> now;
  for (int number = 0; number < 200; ++number) {
    const std::string tool = fmt::format("toy_{}", number % 27);
    const auto call = [&](const std::string& prefix) {
      return json::array(1, {{"server", "toy"}, {"tool", tool}, {"seen_as", prefix + tool}});
    };
    old.emplace_back(episode(std::to_string(number), "pass")).calls =
        decode<RecordedCalls>(call("mcp_toy_"));
    now.emplace_back(episode(std::to_string(number), "fail", "tool-call")).calls =
        decode<RecordedCalls>(call("mcp__toy__"));
    now.back().reason = fmt::format("call {} was lost \x1b[2J\xff\nPASS", number);
  }
  const auto record = [](std::string_view version, int limit) {
    return fmt::format(R"({{"plugins": [{{"kind": "harness", "name": "agent", "program_version":
        "{0}", "settings": {{"version": "{0}", "depth": {1}}}, "constraints": {{"most": {1}}}}}]}})",
                       version, limit);
  };
  const Diff diff = compare_runs(run_of(old, record("1.0", 5)), run_of(now, record("2.0", 6)));
  CHECK(diff_text(diff, {}) == R"(newly failing: 200
  box/agent/toy/tools/scripted/* (200)   pass -> fail at tool-call
      call 0 was lost \x1b[2J� PASS
      such as: box/agent/toy/tools/scripted/0

what differs between the runs:
  harness agent: release   1.0 -> 2.0
  harness agent: tool names   mcp_{server}_{tool} -> mcp__{server}__{tool}   (27 tools, such as mcp__toy__toy_0)
  harness agent: setting depth   5 -> 6
  harness agent: constraint most   5 -> 6

200 newly failing, 0 unchanged
)");
}

TEST_CASE("diff compares two stored runs, and exits 1 only for a new failure") {
  Project project;
  project.matrix("'bubblewrap'", "'agent'", "'toy'", agent_table("agent"));
  REQUIRE(project.run().code == 0);
  project.matrix("'bubblewrap'", "'agent'", "'toy'", agent_table("agent", "'mcp-off'"));
  REQUIRE(project.run().code == 1);
  const Ran worse = project.wfcore({"diff", "run1", "run2", "--json"});
  CHECK(worse.code == 1);
  const auto lines = parse_lines(worse.out);
  REQUIRE(lines.size() == 2);
  CHECK(text_at(lines[0], "change") == "newly-failing");
  CHECK(text_at(field(lines[0], "new"), "seam") == "tool-delivery");
  CHECK(text_at(lines[1], "key") == "argv");

  // run.json as it was before it told of the selection.
  json::object record = parse_json(read_file(project / "run2/run.json")).as_object();
  for (const char* key : {"selection", "shard", "tasks_digest", "plan_digest", "grid", "planned"}) {
    record.erase(key);
  }
  project.write("run2/run.json", dump(record));
  const Ran better = project.wfcore({"diff", "run2", "run1"});
  CHECK(better.code == 0);
  CHECK_CONTAINS(better.out, "1 mended, 0 unchanged");
  CHECK(!contains(better.out, "the options"));
  CHECK(project.wfcore({"diff", "run1", "nowhere"}).code == 2);
}

TEST_CASE("episodes that end alike share what is kept of their lines") {
  std::vector<Result> lines;
  for (int task = 0; task < 100; ++task) {
    lines.push_back(episode(std::to_string(task), task % 2 == 0 ? "pass" : "fail"));
    lines.back().evidence = "episodes/" + std::to_string(task);
  }
  const RunDigest run = run_of(lines);
  CHECK(run.endings.size() == 2);
  CHECK(run.outcomes.at(lines[7].id).evidence == "episodes/7");
  CHECK(run.outcomes.at(lines[7].id).label() == "fail");
}
