#include "rollouts.hpp"

#include "messages.hpp"
#include "records/gym_rollout.hpp"
#include "task_rows/rows.hpp"

namespace gym {
namespace {

/// Gym's agents that use MCP record a tool as mcp__SERVER__TOOL.
std::string bare_name(const std::string& name, const wf::Task& task) {
  const std::size_t cut = name.starts_with("mcp__") ? name.find("__", 5) : std::string::npos;
  const bool is_own = task.tools && std::ranges::count(*task.tools, name, &wf::Tool::name) > 0;
  return cut == std::string::npos || is_own ? name : name.substr(cut + 2);
}

/// The request as a task, or an empty one if the rollout has none.
wf::Task asked_in(const task_rows::Part& rollout) {
  wf::Task asked;
  if (const wf::Json& request = rollout.value["responses_create_params"]; request.is_object()) {
    read_messages({request, "responses_create_params"}, asked);
  }
  return asked;
}

/// An agent may add to the task's messages, as with a game's first observation.
bool began_with(const wf::Task& asked, const wf::Task& task) {
  const auto same_file = [](const wf::Attachment& left, const wf::Attachment& right) {
    return left.data == right.data && left.url == right.url;
  };
  return common::contains(asked.system, task.system) &&
         common::contains(asked.prompt, task.prompt) &&
         std::ranges::equal(asked.attachments, task.attachments, same_file) &&
         std::ranges::equal(asked.history, task.history, {}, &wf::Message::text,
                            &wf::Message::text);
}

} // namespace

bool take_rollout(const wf::Json& rollout, wf::Task& task) {
  if (!rollout["response"]["output"].is_array() || !rollout["reward"].is_number()) {
    return false;
  }
  const wf::Json record = records::from_gym_rollout(rollout);
  if (record["reward"].is_null()) {
    return false;
  }
  const wf::Array& calls = record["calls"].array();
  std::size_t next = 0;
  const auto add_calls = [&](std::size_t until) {
    for (; next < until; ++next) {
      task.solution.push_back(
          wf::call_step(bare_name(calls[next]["name"].string(), task), calls[next]["arguments"]));
    }
  };
  for (const wf::Json& turn : common::items_of(record["earlier_turns"])) {
    add_calls(static_cast<std::size_t>(turn["calls"].integer()));
    task.solution.push_back(wf::say_step(turn["answer"].string()));
  }
  add_calls(calls.size());
  task.answer = record["answer"].string();
  task.reward = record["reward"].number();
  task.setup.scripted_skip.reset();
  return true;
}

std::filesystem::path rollouts_beside(const std::filesystem::path& tasks_file) {
  return tasks_file.parent_path() / (tasks_file.stem().string() + "_rollouts.jsonl");
}

void take_rollouts(const std::filesystem::path& file, std::vector<wf::Task>& tasks) {
  const auto take = [&tasks](const task_rows::Part& rollout, std::string_view, std::size_t) {
    const wf::Task asked = asked_in(rollout);
    const auto offer_to = [&](wf::Task& task) {
      return task.setup.scripted_skip && began_with(asked, task) &&
             take_rollout(rollout.value, task);
    };
    const wf::Json& index = rollout.value["_ng_task_index"];
    const std::size_t row = index.is_integer() ? static_cast<std::size_t>(index.integer()) : -1UL;
    if (row < tasks.size() && began_with(asked, tasks[row])) {
      offer_to(tasks[row]);
    } else {
      static_cast<void>(std::ranges::any_of(tasks, offer_to));
    }
  };
  task_rows::for_each_row(common::read_source(file, records::limit_mib), records::limit_mib, take);
}

} // namespace gym
