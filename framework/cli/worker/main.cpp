// wf-worker: runs the jobs that serve HTTP for wfcore. See plugin/worker.hpp.

#include "check/checklist.hpp"
#include "episode/episode.hpp"
#include "plugin/worker_side.hpp"
#include "run/journal.hpp"

int main() {
  using namespace wfcore;
  serve_job([](const json::value& job) -> json::value {
    if (text_at(job, "job") == "check-environment") {
      return serve_environment_item(job);
    }
    if (text_at(job, "job") == "check-harness") {
      return serve_harness_trial(job);
    }
    const Fd lock = hold_journal_entry(text_at(job, "journal"));
    return run_episode(episode_job_from_json(field(job, "episode")));
  });
}
