#include "features/slurm/slurm.hpp"

#include "base/error.hpp"
#include "base/process.hpp"
#include "base/spawn.hpp"
#include "base/text.hpp"

#include <unistd.h>

#include <sstream>

namespace wfcore {
namespace {

constexpr Milliseconds command_timeout = 3min;

/// A user's defaults would narrow what squeue and scancel see, or send the job out of their sight.
StringMap variables() {
  StringMap kept;
  for (const std::string& variable : own_variables()) {
    const std::string name(variable.substr(0, variable.find('=')));
    if (name.size() < variable.size() && !name.starts_with("SQUEUE_") &&
        !name.starts_with("SCANCEL_") && !has({"SBATCH_CLUSTERS", "SBATCH_WAIT"}, name)) {
      kept[name] = variable.substr(name.size() + 1);
    }
  }
  return kept;
}

std::string ask(const Strings& argv) {
  const Finished finished =
      run_process({.argv = argv, .env = variables(), .timeout = command_timeout, .only_env = true});
  if (!finished.ok()) {
    throw Error::broken(fmt::format("{} failed ({}): {}", argv.front(), finished.ending(),
                                    last_words(finished.err.tail())));
  }
  return finished.out.text();
}

/// Such as "1-3,7".
std::string ranges(const std::set<std::size_t>& indexes) {
  std::string text;
  for (const std::size_t index : indexes) {
    if (!indexes.contains(index - 1)) {
      text += fmt::format("{}{}", text.empty() ? "" : ",", index);
    } else if (!indexes.contains(index + 1)) {
      text += fmt::format("-{}", index);
    }
  }
  return text;
}

bool is_reserved(const std::string& option) {
  return has({"--array", "--cluster", "--clusters", "--job-name", "--output", "--quiet",
              "--requeue", "--test-only", "--wait", "--wrap"},
             option.substr(0, option.find('='))) ||
         contains("aJMoQW", option.substr(1, 1));
}

} // namespace

bool SlurmTask::ended() const {
  return has({"BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED", "NODE_FAIL",
              "OUT_OF_MEMORY", "PREEMPTED", "REVOKED", "TIMEOUT"},
             state);
}

void SlurmJobs::check(const Strings& options) {
  for (const std::string& option : options) {
    if (!option.starts_with('-') || option.find_first_not_of('-') == std::string::npos) {
      throw Error(WF_BAD_INPUT, fmt::format("--sbatch takes an option of sbatch, not '{}'", option),
                  "write the option and its value as one word: --sbatch=--partition=NAME");
    }
    if (is_reserved(option)) {
      throw Error(WF_BAD_INPUT,
                  fmt::format("--sbatch cannot take '{}': wfcore must decide that itself", option),
                  "leave it out");
    }
  }
  for (const char* program : {"sbatch", "squeue", "scancel"}) {
    if (!find_program(program)) {
      throw Error::broken(fmt::format("--slurm needs {}, which is not on PATH", program),
                          "run this on a login node of the cluster, or leave out --slurm");
    }
  }
}

std::string SlurmJobs::submit(const std::set<std::size_t>& indexes, const Strings& script) const {
  Strings argv{"sbatch", "--export=ALL"};
  argv.insert(argv.end(), options_.begin(), options_.end());
  // Slurm would read the path of a log, its folders too, as a pattern. Without requeuing, a task
  // that has ended stays so, and two never write one shard.
  argv.insert(argv.end(), {"--parsable", "--job-name=" + name_, "--array=" + ranges(indexes),
                           "--output=/dev/null", "--no-requeue"});
  argv.insert(argv.end(), script.begin(), script.end());
  const std::string answer = ask(argv);
  // A site's wrapper may print lines of its own.
  for (const std::string_view line : split_lines(answer)) {
    const std::string_view id = line.substr(0, line.find(';'));
    if (!id.empty() && id.find_first_not_of("0123456789") == std::string_view::npos) {
      return std::string(id);
    }
  }
  throw Error::broken(fmt::format("sbatch gave no job id: '{}'", excerpt(answer)));
}

std::map<std::size_t, SlurmTask> SlurmJobs::tasks() const {
  const std::string listing =
      ask({"squeue", fmt::format("--user={}", ::getuid()), "--name=" + name_, "--all",
           "--states=all", "--array", "--noheader", "--sort=V", "--format=%K %T %r"});
  std::map<std::size_t, SlurmTask> last;
  for (const std::string_view line : split_lines(listing)) {
    std::istringstream words{std::string(line)};
    std::size_t index = 0;
    if (SlurmTask task; words >> index >> task.state) {
      std::getline(words >> std::ws, task.reason);
      if (!last.contains(index) || last[index].ended()) {
        last[index] = task;
      }
    }
  }
  return last;
}

void SlurmJobs::cancel() const {
  ask({"scancel", fmt::format("--user={}", ::getuid()), "--name=" + name_});
}

} // namespace wfcore
