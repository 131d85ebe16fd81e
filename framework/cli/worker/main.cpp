// wf-worker: forks a worker for each of wfcore's jobs. See plugin/fork_server.hpp.

#include "episode/episode.hpp"
#include "features/check/checklist.hpp"
#include "plugin/discovery.hpp"

#include "run/journal.hpp"
#include "run/storage/stored_secrets.hpp"
#include "sandbox/provider_calls.hpp"
#include "worker/worker_side.hpp"

namespace wfcore {
namespace {

json::value serve_episode(const json::value& job) {
  const Fd lock = hold_journal_entry(text_at(job, "journal"));
  EpisodeOutcome outcome = run_episode(decode<EpisodeJob>(field(job, "episode")));
  outcome.result = masked(outcome.result); // So that the run judges what a resumed run would read.
  return encode(outcome);
}

json::value serve_any(const json::value& job) {
  const std::map<std::string, json::value (*)(const json::value&)> handlers{
      {"manifests", serve_manifests},
      {"describe", serve_description},
      {"episode", serve_episode},
      {"destroy", serve_destroy},
      {"diagnostics", serve_diagnostics},
      {"check-provider", serve_provider_item},
      {"check-environment", serve_environment_item},
      {"check-harness", serve_harness_trial}};
  return handlers.at(text_at(job, "job"))(job);
}

} // namespace
} // namespace wfcore

int main() {
  wfcore::serve_jobs(wfcore::serve_any);
}
