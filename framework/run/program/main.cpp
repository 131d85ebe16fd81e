// wf-worker: runs one episode for wfcore. See plugin/worker.hpp.

#include "episode/episode.hpp"
#include "plugin/worker_side.hpp"
#include "run/journal.hpp"

int main() {
  using namespace wfcore;
  serve_job([](const json::value& job) -> json::value {
    const Fd lock = hold_journal_entry(text_at(job, "journal"));
    return run_episode(episode_job_from_json(field(job, "episode")));
  });
}
