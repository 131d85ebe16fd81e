#include "kit/background.hpp"
#include "kit/project.hpp"

#include <random>
#include <set>

using namespace wfcore;
using namespace wfcore::test;

namespace {

constexpr std::size_t planned_lines = 12 * 3 + 1; // tasks by exposures, and a check item

void write_matrix(const Project& project, std::string_view more = "") {
  project.matrix("'bubblewrap'", "'reference'", "'workplace'",
                 fmt::format("exposures = ['tools', 'cli', 'shell']\n"
                             "checks = ['provider/bubblewrap/lifecycle.create']\n"
                             "[environment.workplace]\ntasks = 'all'\n{}",
                             more));
}

const Strings resume{"run", "matrix.toml", "--out", "out", "--resume"};

std::string stored(const Project& project) {
  return fs::exists(project / "out/results.jsonl") ? read_file(project / "out/results.jsonl") : "";
}

void check_finishes(const Project& project) {
  const Ran ran = project.wfcore(resume);
  REQUIRE_MESSAGE(ran.code == 0, ran.out, ran.err);
  std::set<std::string> ids;
  for (const json::value& line : parse_lines(stored(project))) {
    CHECK(ids.insert(text_at(line, "id")).second);
    CHECK(text_at(line, "status") == (text_at(line, "exposure") == "shell" ? "skip" : "pass"));
  }
  CHECK(ids.size() == planned_lines);
  CHECK_CONTAINS(ran.out, "25 pass, 12 skip");
}

} // namespace

TEST_CASE("a run that is killed at any point resumes to one result an episode") {
  const Project project;
  write_matrix(project);
  std::mt19937 random(6);
  for (std::size_t lines = 0; lines < planned_lines; lines += lines < 12 ? 6 : 2) {
    INFO("killed after ", lines, " lines");
    fs::remove_all(project / "out");
    // The second kill falls on the resume itself.
    for (const std::size_t reached : {lines, lines + random() % 2}) {
      Background run(project.command(resume));
      wait_until([&] {
        return static_cast<std::size_t>(std::ranges::count(stored(project), '\n')) >= reached;
      });
      std::this_thread::sleep_for(1ms * (random() % 30));
      run.kill_with_children();
    }
    const std::string before = stored(project);
    check_finishes(project);
    const std::string after = stored(project);
    for (const std::string_view line :
         split_lines(std::string_view(before).substr(0, before.rfind('\n') + 1))) {
      CHECK_MESSAGE(contains(after, line), "lost: ", excerpt(line));
    }
  }
  wait_until([&] { return contains(project.wfcore({"sweep"}).out, " 0 left to live runs"); });
  CHECK(project.sandboxes().empty());
  const Finished left = run_process({{"pgrep", "-af", "bwrap .*" + project.path().string()}});
  CHECK_MESSAGE(left.code == 1, left.out.text(), left.err.text());
}

TEST_CASE("a torn last line is run again, and a broken line elsewhere is named") {
  const Project project;
  write_matrix(project);
  check_finishes(project);
  const std::string whole = stored(project);
  const std::size_t last = whole.rfind('\n', whole.size() - 2) + 1;
  for (const std::size_t length :
       {whole.size() - 1, whole.size() - 2, last + 1, last, last - 1, last - 40, std::size_t{0}}) {
    project.write("out/results.jsonl", whole.substr(0, length));
    check_finishes(project);
  }
  project.write("out/results.jsonl", "{\"kind\n" + whole);
  const Ran refused = project.wfcore(resume);
  CHECK(refused.code == 2);
  CHECK_CONTAINS(refused.err, "results.jsonl:1: this is no result");
  CHECK(stored(project) == "{\"kind\n" + whole);
}

TEST_CASE("resume refuses a changed matrix, task file or selection, and loses nothing") {
  const Project project;
  const std::string tasks =
      read_file(source_dir() / "plugins/environments/workplace/builtin/tasks.jsonl");
  project.write("tasks.jsonl", tasks);
  write_matrix(project, "tasks_file = 'tasks.jsonl'");
  check_finishes(project);
  const std::string whole = stored(project);
  const auto check_refused = [&](const Strings& options, const std::string& cause) {
    Strings arguments = resume;
    arguments.insert(arguments.end(), options.begin(), options.end());
    const Ran ran = project.wfcore(arguments);
    CHECK(ran.code == 2);
    CHECK_CONTAINS(ran.err, cause);
    CHECK(stored(project) == whole);
  };
  check_refused({"--only", "*/cli/*"}, "the options changed: only was [] and is now");
  check_refused({"--shard", "1/2"}, "count was 1 and is now 2");
  write_matrix(project, "tasks_file = 'tasks.jsonl'\n[run]\nretries = 1");
  check_refused({}, "the matrix changed: run was null");

  write_matrix(project, "# A comment changes nothing.\ntasks_file = 'tasks.jsonl'");
  check_finishes(project);
  project.write("out/results.jsonl", whole);
  project.write("tasks.jsonl", std::string(tasks).insert(tasks.find("Confirmed"), "Yes. "));
  check_refused({}, "a task, a tool or a recording changed");
}

TEST_CASE("a resumed run keeps its earlier failures, and no two runs write one folder") {
  const Project project;
  project.matrix("'bubblewrap'", "'broken', 'command'", "'toy'",
                 "[harness.broken]\nplugin = 'command'\nargv = ['false']\n"
                 "[harness.command]\nargv = ['sleep', '600']");
  Background first(project.command(resume));
  wait_until([&] { return stored(project).ends_with('\n'); });
  CHECK_CONTAINS(project.wfcore(resume).err, "another wfcore is writing out");
  first.end(SIGTERM);

  const Project finished;
  finished.matrix("'bubblewrap'", "'command'", "'toy'", "[harness.command]\nargv = ['false']");
  CHECK(finished.wfcore(resume).code == 1);
  const std::string whole = stored(finished);
  CHECK(finished.wfcore(resume).code == 1);
  CHECK(stored(finished) == whole);
}

TEST_CASE("a provider that is mended runs on resume, and the stored run says so") {
  Project project;
  project.matrix("'bubblewrap', 'local'", "'reference'", "'toy'");
  Strings repeated = resume;
  repeated.insert(repeated.end(), {"--repeat", "2"});
  project.wrapper = {"env", "PATH=/nowhere"};
  CHECK_CONTAINS(project.wfcore(repeated).out, "2 pass, 1 skip");
  CHECK(project.wfcore({"report", "out"}).code == 3);

  project.wrapper.clear();
  CHECK_CONTAINS(project.wfcore(repeated).out, "4 pass");
  CHECK(project.wfcore({"report", "out"}).code == 0);
  const json::value record = parse_json(read_file(project / "out/run.json"));
  CHECK(integer_at(record, "planned") == 4);
  CHECK_FALSE(text_at(array_at(record, "plugins").at(0), "program_version").empty());
}

TEST_CASE("a run whose environment was unusable resumes once it is mended") {
  const Project project;
  project.matrix("'bubblewrap'", "'reference'", "'toy'", "[environment.toy]\nfault = 'needs-file'");
  CHECK(project.wfcore(resume).code == 3);
  project.write("needed", "");
  CHECK(project.wfcore(resume).code == 0);
  CHECK(project.wfcore({"report", "out"}).code == 0);
  const std::string whole = stored(project);
  CHECK(project.wfcore(resume).code == 0);
  CHECK(stored(project) == whole);
}

TEST_CASE("resume refuses another release of a harness, but not one that was unknown") {
  const Project project;
  project.matrix("'bubblewrap'", "'reference'", "'toy'");
  REQUIRE(project.wfcore(resume).code == 0);
  const json::value record = parse_json(read_file(project / "out/run.json"));
  const auto resume_after = [&](const json::value& release) {
    json::value edited = record;
    edited.at("plugins").at(1).at("program_version") = release;
    project.write("out/run.json", dump(edited));
    return project.wfcore(resume);
  };
  CHECK_CONTAINS(resume_after("0.0.1").err, R"(release changed: reference was "0.0.1" and is now)");
  CHECK(resume_after(nullptr).code == 0);
  CHECK(parse_json(read_file(project / "out/run.json")) == record);
}
