// wf-worker: forks a worker for each of wfcore's jobs. See worker/fork_server.hpp.

#include "features/check/check_jobs.hpp"
#include "features/serve/environment_link.hpp"
#include "features/serve/stack_wording.hpp"
#include "plugin/discovery.hpp"
#include "run/attempt.hpp"
#include "run/records/reading.hpp"
#include "sandbox/provider_calls.hpp"
#include "worker/worker_side.hpp"

int main() {
  using namespace wfcore;
  serve_jobs({handler_for(serve_manifests), handler_for(serve_description),
              handler_for(serve_attempt), handler_for(serve_read), handler_for(serve_link),
              handler_for(serve_phrase), handler_for(serve_destroy), handler_for(serve_diagnostics),
              handler_for(serve_provider_item), handler_for(serve_environment_item),
              handler_for(serve_harness_trial)});
}
