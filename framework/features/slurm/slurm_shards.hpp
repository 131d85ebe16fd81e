#pragma once

#include "base/clock.hpp"
#include "base/files.hpp"
#include "features/slurm/slurm.hpp"

#include <functional>

namespace wfcore {

/// Sees a run's shards through Slurm. Whether a shard is finished is read from its folder, since
/// Slurm keeps no exit status without an accounting database.
class SlurmShards {
public:
  struct Settings {
    std::string job_name;
    fs::path folder; ///< Absolute. Shard I writes I/ and I.log in it.
    std::size_t count = 1;
    Strings command;      ///< `wfcore run`, without --shard, --out, --resume and --jobs.
    std::size_t jobs = 0; ///< Zero for one on each CPU that Slurm gives.
    Strings sbatch_options;
    std::function<void(const std::string&)> tell;
  };

  explicit SlurmShards(Settings settings);

  /// Submits each shard that is neither finished nor in the queue. Throws Error::broken.
  void start(bool resumed);
  /// Returns when each shard is finished or given up, or has left the queue after an interrupt.
  /// Throws Error::broken if Slurm stops answering.
  void wait();

  /// Of the shards that have results to merge.
  std::vector<fs::path> folders() const;

private:
  using Tasks = std::map<std::size_t, SlurmTask>;

  fs::path folder_of(std::size_t shard) const;
  bool finished(std::size_t shard) const;
  void submit(const std::set<std::size_t>& shards);
  std::optional<Tasks> look();
  void report_queue(const Tasks& tasks);
  void settle(const Tasks& tasks);
  void give_up(std::size_t shard, const std::string& why);
  void cancel();

  Settings settings_;
  SlurmJobs jobs_;
  std::map<std::size_t, std::size_t> resubmissions_; ///< Has each shard that is waited for.
  std::optional<Clock::time_point> silent_since_;
  std::string queue_;
};

} // namespace wfcore
