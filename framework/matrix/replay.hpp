#pragma once

#include "base/files.hpp"
#include "domain/catalog.hpp"

namespace wfcore {

/// What a model did on one task.
struct Recording {
  std::vector<Step> steps;
  std::optional<double> reward;
};

/// By task id.
using Replay = std::map<std::string, Recording>;

/// Lines of {task, calls: [{name, arguments}], reward?}. Throws Error::bad_input with the line.
Replay read_replay(const fs::path& file);

} // namespace wfcore
