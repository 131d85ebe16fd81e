#include "driver.hpp"

#include <set>

namespace wfcore::test {

TEST_CASE("the 27 tools have an app and a plain schema and begin differently") {
  const json::value catalog = Workplace().catalog();
  CHECK(text_at(catalog, "server") == "workplace");
  std::set<std::string> first_words;
  for (const json::value& tool : array_at(catalog, "tools")) {
    CHECK(text_at(tool, "name").starts_with(text_at(tool, "app") + "_"));
    const std::string description = text_at(tool, "description");
    first_words.insert(description.substr(0, description.find(' ')));
    const json::value& schema = tool.at("input_schema");
    CHECK_FALSE(schema.as_object().contains("additionalProperties"));
    for (const auto& property : object_at(schema, "properties")) {
      CHECK(text_at(property.value(), "type") ==
            (property.key().starts_with("page") ? "integer" : "string"));
      CHECK_FALSE(text_at(property.value(), "description").empty());
    }
  }
  CHECK(array_at(catalog, "tools").size() == 27);
  CHECK(first_words.size() == 27);
}

TEST_CASE("the only exposure is tools") {
  const Workplace workplace;
  const json::value described =
      workplace.plugin.call("describe", workplace.plugin.library().plugin.describe);
  CHECK(strings_at(described.at("constraints"), "evaluator_names") == Strings{"WorkBench"});
}

TEST_CASE("each built-in task scores 0 untouched and 1 after its solution") {
  const Workplace workplace;
  const json::array tasks = workplace.tasks();
  CHECK(tasks.size() == 12);
  for (const json::value& task : tasks) {
    INFO(text_at(task, "id"));
    Episode episode(workplace, task);
    CHECK(episode.reward() == 0);
    episode.play_solution(task);
    CHECK(episode.reward() == 1);
  }
}

TEST_CASE("the built-in tasks use every app") {
  const json::value catalog = Workplace().catalog();
  const std::string tasks = dump(catalog.at("tasks"));
  for (const json::value& tool : array_at(catalog, "tools")) {
    CHECK_CONTAINS(tasks, "\"tool\":\"" + text_at(tool, "app"));
  }
}

TEST_CASE("the smoke task looks up what it then writes to") {
  const Workplace workplace;
  const json::array steps = array_at(workplace.tasks().at(0), "solution");
  REQUIRE(steps.size() == 2);
  Episode episode(workplace);
  const json::value found =
      episode.answer(text_at(steps[0], "tool"), dump(steps[0].at("arguments")));
  CHECK(found.at("emails").at(0).at("email_id") == steps[1].at("arguments").at("email_id"));
  CHECK(episode.state() == json::array());
}

TEST_CASE("an episode needs neither catalog nor the tasks file") {
  const json::value task = Workplace().tasks().at(0);
  const TempDir folder;
  const Workplace fresh(json::object{{"tasks_file", (folder / "absent.jsonl").string()}});
  Episode episode(fresh, task);
  episode.play_solution(task);
  CHECK(episode.reward() == 1);
}

} // namespace wfcore::test
