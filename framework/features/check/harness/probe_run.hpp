#pragma once

// The harness checklist's sandboxes. Only wf-worker may call these: they serve HTTP.

#include "domain/episode_job.hpp"
#include "features/check/harness/harness_item.hpp"

namespace wfcore {

/// `job` has the provider, the harness and the limits. Its sandboxes are gone afterwards.
ProbeRecord run_probe(const EpisodeJob& job, const Probe& probe);

/// Tries one of a driven harness's own items, {id, model}. Throws as an item does.
void run_protocol_item(const EpisodeJob& job, const json::value& item, ItemResult& result);

/// The end of what the harness printed.
std::string last_output(const Observations& seen);

} // namespace wfcore
