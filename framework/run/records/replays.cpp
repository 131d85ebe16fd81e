#include "run/records/replays.hpp"

#include "base/text.hpp"
#include "run/records/reading.hpp"

namespace wfcore {
namespace {

/// The tool that a harness showed under this name, with a prefix such as "mcp__SERVER__".
const OfferedTool* tool_behind(const std::string& name, const Toolset& toolset) {
  const OfferedTool* best = toolset.find(name);
  for (const OfferedTool& tool : toolset.tools) {
    const std::string& own = tool.listed_name();
    const std::string prefix = name.substr(0, name.size() - std::min(own.size(), name.size()));
    const bool is_prefixed = name.ends_with(own) &&
                             (prefix.ends_with("__") || prefix.ends_with('.') ||
                              (prefix.ends_with('_') && (prefix.starts_with("mcp") ||
                                                         prefix == toolset.server_of(tool) + "_")));
    const auto names_server = [&](const OfferedTool& one) {
      return contains(prefix, toolset.server_of(one));
    };
    if (is_prefixed &&
        (best == nullptr || std::pair(own.size(), names_server(tool)) >
                                std::pair(best->listed_name().size(), names_server(*best)))) {
      best = &tool;
    }
  }
  return best;
}

Recording recording_of(const Record& record, const Toolset& toolset) {
  Recording recording{{}, record.reward, record.answer.value_or("")};
  auto turn = record.earlier_turns.begin();
  const auto end_turns_before = [&](std::size_t call) {
    for (; turn != record.earlier_turns.end() && turn->calls <= call; ++turn) {
      recording.steps.push_back({.kind = Step::Kind::say, .text = turn->answer});
    }
  };
  std::size_t number = 0;
  for (const NotedCall& call : *record.calls) {
    end_turns_before(number++);
    const OfferedTool* tool = tool_behind(call.name, toolset);
    if (tool == nullptr && call.edits_files) {
      recording.unplayable = call.name;
    } else if (tool != nullptr || !call.command) {
      recording.steps.push_back(
          {.tool = tool != nullptr ? tool->name : call.name, .arguments = call.arguments});
    } else if (!trim(*call.command).empty()) {
      recording.steps.push_back({.kind = Step::Kind::shell, .command = *call.command});
    }
  }
  end_turns_before(number);
  return recording;
}

void add_recordings(Replay& replay, const std::vector<Record>& records,
                    const ResolvedPlugin& environment) {
  const auto rows = rows_of(environment);
  TaskFinder finder;
  for (const Task& task : environment.tasks) {
    finder.add(task, rows.at(task.id));
  }
  for (const Record& record : records) {
    for (const std::size_t index :
         record.calls ? finder.find(record) : std::vector<std::size_t>()) {
      const Task& task = environment.tasks[index];
      const std::string key = replay_key(environment.name(), task.id);
      const auto earlier = replay.find(key);
      if (earlier == replay.end() || (!earlier->second.reward && record.reward)) {
        replay[key] = recording_of(record, task.toolset_in(environment.toolset));
        break;
      }
    }
  }
}

} // namespace

std::map<std::string_view, std::size_t> rows_of(const ResolvedPlugin& environment) {
  std::map<std::string_view, std::size_t> rows;
  for (const std::string& id : environment.task_ids) {
    rows.emplace(id, rows.size());
  }
  return rows;
}

Replay load_replay(const fs::path& path, const ResolvedMatrix& parts) {
  const auto records = has_own_records(path)
                           ? std::nullopt
                           : read_by_plugin(path, parts.matrix.plugin_folders).records;
  if (!records) {
    return read_replay(path); // which says what is wrong with any other file
  }
  Replay replay;
  for (const ResolvedPlugin& environment : parts.environments) {
    add_recordings(replay, *records, environment);
  }
  return replay;
}

} // namespace wfcore
