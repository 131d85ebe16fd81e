#include "features/slurm/slurm_shards.hpp"

#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "base/text.hpp"
#include "run/storage/stored_evidence.hpp"
#include "run/storage/stored_run.hpp"

#include <poll.h>

#include <thread>

namespace wfcore {
namespace {

constexpr std::size_t most_resubmissions = 2;
/// Slurm asks for few queries, so they get rarer as a run goes on.
constexpr Milliseconds shortest_pause = 1s;
constexpr Milliseconds longest_pause = 30s;
constexpr Milliseconds longest_silence = 10min;
/// Slurm kills a cancelled job after KillWait, by default 30 s.
constexpr Milliseconds longest_cancel = 2min;

/// The same for every run: all that varies comes as arguments.
constexpr const char* batch_script = R"(#!/bin/sh
# Arguments: WORKING-FOLDER SHARDS-FOLDER SHARDS JOBS COMMAND...
out=$2/$SLURM_ARRAY_TASK_ID shard=$SLURM_ARRAY_TASK_ID/$3 jobs=$4
exec >>"$out.log" 2>&1
cd "$1" || exit
shift 4
[ "$jobs" != 0 ] || jobs=${SLURM_CPUS_ON_NODE:-1}
exec "$@" --shard "$shard" --out "$out" --jobs "$jobs" --resume
)";

Strings sbatch_options(const SlurmShards::Settings& settings) {
  Strings options = settings.sbatch_options;
  if (settings.jobs != 0) {
    options.insert(options.begin(), fmt::format("--cpus-per-task={}", settings.jobs));
  }
  return options;
}

bool queued(const std::map<std::size_t, SlurmTask>& tasks, std::size_t shard) {
  return tasks.contains(shard) && !tasks.at(shard).ended();
}

/// Nothing if the shard never began, or if a failing node left it unreadable. Its next task then
/// says why, and the other shards go on.
std::optional<std::int64_t> lines_due(const fs::path& shard) {
  try {
    std::int64_t due = static_cast<std::int64_t>(read_run(shard).planned.value_or(0));
    for_each_result(shard, [&](const Result& result) { due -= result.is_derived() ? 0 : 1; });
    return std::max<std::int64_t>(due, 0);
  } catch (const Error&) {
    return std::nullopt;
  }
}

/// Each try appends to the log, so its end begins at wfcore's last message.
std::string end_of_log(const fs::path& log) {
  const std::string text = file_end(log, 4096);
  const std::size_t last = text.rfind("wfcore: ");
  return last_words(last == std::string::npos ? text : text.substr(last));
}

} // namespace

SlurmShards::SlurmShards(Settings settings)
    : settings_(std::move(settings)), jobs_(settings_.job_name, sbatch_options(settings_)) {}

fs::path SlurmShards::folder_of(std::size_t shard) const {
  return settings_.folder / std::to_string(shard);
}

std::vector<fs::path> SlurmShards::folders() const {
  std::vector<fs::path> started;
  for (std::size_t shard = 1; shard <= settings_.count; ++shard) {
    if (lines_due(folder_of(shard))) {
      started.push_back(folder_of(shard));
    }
  }
  return started;
}

bool SlurmShards::finished(std::size_t shard) const {
  return lines_due(folder_of(shard)) == 0;
}

void SlurmShards::start(bool resumed) {
  write_file(settings_.folder / "shard.sh", batch_script);
  const Tasks tasks = resumed ? jobs_.tasks() : Tasks();
  std::set<std::size_t> due;
  for (std::size_t shard = 1; shard <= settings_.count; ++shard) {
    if (queued(tasks, shard)) {
      resubmissions_[shard] = 0;
    } else if (!resumed || !finished(shard) || read_run(folder_of(shard)).lacks_plugin) {
      resubmissions_[shard] = 0;
      due.insert(shard);
    }
  }
  try {
    submit(due);
  } catch (const Error&) {
    if (!resumed) {
      try {
        jobs_.cancel(); // An sbatch that timed out may have been heard.
      } catch (const Error& error) {
        settings_.tell(fmt::format("warning: {}", error.what()));
      }
    }
    throw;
  }
}

void SlurmShards::submit(const std::set<std::size_t>& shards) {
  if (shards.empty()) {
    return;
  }
  Strings script{settings_.folder / "shard.sh", fs::current_path(), settings_.folder,
                 std::to_string(settings_.count), std::to_string(settings_.jobs)};
  script.insert(script.end(), settings_.command.begin(), settings_.command.end());
  const std::string id = jobs_.submit(shards, script);
  settings_.tell(fmt::format("submitted {} as Slurm job {} ({})", count_of(shards.size(), "shard"),
                             id, jobs_.name()));
}

void SlurmShards::wait() {
  const Clock::time_point started = Clock::now();
  while (!resubmissions_.empty()) {
    const auto tenth = std::chrono::duration_cast<Milliseconds>(Clock::now() - started) / 10;
    pollfd interrupt{interrupt_fd(), POLLIN, 0};
    ::poll(&interrupt, 1,
           poll_timeout(deadline_after(std::clamp(tenth, shortest_pause, longest_pause))));
    if (interrupted() != 0) {
      cancel();
      return;
    }
    if (const auto tasks = look(); tasks && interrupted() == 0) {
      report_queue(*tasks);
      settle(*tasks);
    }
  }
}

/// Nothing while the controller does not answer, as when it restarts. Its jobs run on meanwhile.
std::optional<SlurmShards::Tasks> SlurmShards::look() {
  try {
    Tasks tasks = jobs_.tasks();
    silent_since_.reset();
    return tasks;
  } catch (const Error& error) {
    if (!silent_since_) {
      silent_since_ = Clock::now();
      settings_.tell(fmt::format("warning: {}; still waiting", error.what()));
    } else if (Clock::now() - *silent_since_ > longest_silence) {
      throw Error::broken(error.what(), "the jobs may still run: when Slurm answers, add --resume");
    }
    return std::nullopt;
  }
}

void SlurmShards::report_queue(const Tasks& tasks) {
  std::map<std::string, std::size_t> counts;
  for (const auto& [shard, task] : tasks) {
    if (task.state == "PENDING" && task.reason != "None") {
      ++counts[task.reason];
    }
  }
  Strings parts;
  for (const auto& [reason, count] : counts) {
    parts.push_back(fmt::format("{} ({})", count_of(count, "shard"), reason));
  }
  if (std::exchange(queue_, join(parts)) != join(parts) && !parts.empty()) {
    settings_.tell("pending: " + queue_);
  }
}

void SlurmShards::settle(const Tasks& tasks) {
  std::set<std::size_t> lost;
  for (const auto& [shard, resubmitted] : std::map(resubmissions_)) {
    if (queued(tasks, shard)) {
      continue;
    }
    const std::string state = tasks.contains(shard) ? tasks.at(shard).state : "gone from the queue";
    if (finished(shard)) {
      settings_.tell(fmt::format("shard {}/{} finished", shard, settings_.count));
      resubmissions_.erase(shard);
    } else if (resubmitted == most_resubmissions) {
      give_up(shard, fmt::format("it was lost {} times, last as {}", resubmitted + 1, state));
    } else {
      settings_.tell(fmt::format("shard {}/{} was lost ({})", shard, settings_.count, state));
      ++resubmissions_[shard];
      lost.insert(shard);
    }
  }
  try {
    submit(lost);
  } catch (const Error& error) {
    // The next look shows whether Slurm took them after all, and the tries are counted.
    settings_.tell(fmt::format("warning: {}", error.what()));
  }
}

void SlurmShards::give_up(std::size_t shard, const std::string& why) {
  resubmissions_.erase(shard);
  const fs::path log = folder_of(shard) += ".log";
  settings_.tell(fmt::format(
      "shard {}/{} is missing: {}; {}", shard, settings_.count, why,
      fs::exists(log)
          ? fmt::format("{} ends: {}", log.string(), end_of_log(log))
          : fmt::format("it wrote no log: can the nodes write {}?", settings_.folder.string())));
}

void SlurmShards::cancel() {
  settings_.tell("cancelling the Slurm jobs");
  const std::string fix = "run scancel --name=" + jobs_.name();
  try {
    jobs_.cancel();
    // The shards remove their sandboxes before they leave the queue.
    const Clock::time_point deadline = deadline_after(longest_cancel);
    while (
        !std::ranges::all_of(jobs_.tasks(), [](const auto& task) { return task.second.ended(); })) {
      if (Clock::now() > deadline) {
        throw Error::broken("some are still in the queue");
      }
      std::this_thread::sleep_for(shortest_pause);
    }
  } catch (const Error& error) {
    settings_.tell(fmt::format("cannot cancel them: {}\n  fix: {}", error.what(), fix));
  }
}

} // namespace wfcore
