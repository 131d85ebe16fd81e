#pragma once

#include "base/json.hpp"

#include <set>

namespace wfcore {

struct SlurmTask {
  std::string state;  ///< As squeue spells it, such as PENDING.
  std::string reason; ///< Why it waits.

  bool ended() const;
};

/// The job arrays of one run, through Slurm's own commands. They are found by their name, so that a
/// later wfcore finds those of one that was killed. Each call throws Error::broken with Slurm's
/// words.
class SlurmJobs {
public:
  /// Throws unless the commands are on PATH, and `options` leave to wfcore what it must set.
  static void check(const Strings& options);

  /// `options` go to sbatch.
  SlurmJobs(std::string name, Strings options)
      : name_(std::move(name)), options_(std::move(options)) {}

  const std::string& name() const { return name_; }

  /// `script` is a file and its arguments; it must write its own log. Returns the job's id.
  std::string submit(const std::set<std::size_t>& indexes, const Strings& script) const;
  /// The last task of each index. Slurm forgets one some minutes after its end.
  std::map<std::size_t, SlurmTask> tasks() const;
  void cancel() const;

private:
  std::string name_;
  Strings options_;
};

} // namespace wfcore
