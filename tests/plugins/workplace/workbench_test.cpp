// WorkBench's own tasks and tables, against the rewards that its own evaluator gave.

#include "driver.hpp"

namespace wfcore::test {
namespace {

json::object workbench_settings() {
  return {{"data", (workbench_dir() / "data").string()},
          {"tasks_file", (workbench_dir() / "tasks.jsonl").string()}};
}

/// Checks each task's reward against the recorded one, and returns their sum.
double replay(const char* recording) {
  const Workplace workplace(workbench_settings());
  const json::array tasks = workplace.tasks();
  const auto runs = parse_lines(read_file(workbench_dir() / recording));
  REQUIRE(runs.size() == tasks.size());
  double total = 0;
  for (std::size_t index = 0; index < runs.size(); ++index) {
    const json::value& run = runs[index];
    REQUIRE(text_at(tasks[index], "id") == dump(run.at("task")));
    Episode episode(workplace, tasks[index]);
    for (const json::value& call : array_at(run, "calls")) {
      episode.call(text_at(call, "name"), call.at("arguments"));
    }
    CHECK_MESSAGE(episode.reward() == run.at("reward").to_number<double>(), dump(run));
    total += episode.reward();
  }
  return total;
}

} // namespace

TEST_CASE("GPT-4's recorded calls get WorkBench's reward on every task") {
  SKIP_UNLESS(fs::exists(workbench_dir()), no_workbench);
  CHECK(replay("gpt-4_all.jsonl") == 294);
}

TEST_CASE("Claude 2's recorded calls get WorkBench's reward on every task") {
  SKIP_UNLESS(fs::exists(workbench_dir()), no_workbench);
  CHECK(replay("claude-2_all.jsonl") == 187);
}

TEST_CASE("all 690 ground truths score 1 and doing nothing scores on 124") {
  SKIP_UNLESS(fs::exists(workbench_dir()), no_workbench);
  const Workplace workplace(workbench_settings());
  double idle = 0;
  double solved = 0;
  for (const json::value& task : workplace.tasks()) {
    Episode episode(workplace, task);
    idle += episode.reward();
    episode.play_solution(task);
    solved += episode.reward();
  }
  CHECK(idle == 124);
  CHECK(solved == 690);
}

} // namespace wfcore::test
