#pragma once

#include "base/files.hpp"
#include "domain/catalog.hpp"
#include "domain/record.hpp"

namespace wfcore {

/// What a model did on one task.
struct Recording {
  std::vector<Step> steps;
  std::optional<double> reward;
  std::string answer{};     ///< Its last text, if that was recorded.
  std::string unplayable{}; ///< A call of the recorded harness's own that no other could repeat.
};

/// By task id, or by replay_key() where it is known which environment's task that is.
using Replay = std::map<std::string, Recording>;

inline std::string replay_key(const std::string& environment, const std::string& task) {
  return environment + "\n" + task;
}

/// Lines of {task, calls?: [{name, arguments}], reward?, tokens?, answer?}, each with its place.
/// Both throw Error::bad_input with the line.
std::vector<Record> read_record_lines(const fs::path& file);
/// Each line needs `calls` or `answer`, and a task of its own.
Replay read_replay(const fs::path& file);

} // namespace wfcore
