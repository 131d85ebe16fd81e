#pragma once

#include "domain/result.hpp"
#include "plan/plan.hpp"

namespace wfcore {

/// Turns a run's live episodes into a replay file, which holds one recording of each task.
class ReplayRecorder {
public:
  /// Throws Error::bad_input, before anything is paid for, if the file or the plan will not do.
  ReplayRecorder(fs::path file, const std::vector<Planned>& plan);

  /// Keeps each task's best episode of those that passed; of equals, the first by id and repeat.
  void add(const Result& episode);

  /// Returns how many tasks it wrote; for none it makes no file. Never overwrites. Throws Error.
  std::size_t save() const;

private:
  fs::path file_;
  std::map<std::string, Result> best_;
};

} // namespace wfcore
