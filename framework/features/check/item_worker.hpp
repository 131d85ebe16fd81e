#pragma once

// An item runs in a worker of its own, so that a crash or a hang is one verdict.

#include "features/check/check_jobs.hpp"
#include "features/check/provider/provider_trial.hpp"
#include "plan/resolved_matrix.hpp"
#include "worker/worker.hpp"

namespace wfcore {

/// How long a plugin may take over one call.
inline constexpr Milliseconds call_limit = 120s;

/// The results that the worker sends for `ids`. Sandboxes that it leaves are destroyed.
std::vector<ItemResult> run_items_in_worker(const EncodedJob& job, const Strings& ids,
                                            Milliseconds silence_limit);

template <class Job>
ItemResult run_item_in_worker(const Job& job) {
  return run_items_in_worker(encode_job(job), {job.item}, call_limit).front();
}

/// The worker's end. `sandboxes` holds those that `body` makes. Returns their diagnostics.
std::string serve_item(const char* id, const char* rule, const std::function<void()>& body,
                       ProviderTrial& sandboxes);

/// The parts of that, for a worker that judges several items. A later result replaces an earlier.
ItemResult outcome_of(const std::string& id, std::string_view rule,
                      const std::function<void()>& body);
void send_result(const ItemResult& result);

template <class Trial>
const Item<Trial>& find_item(const std::vector<Item<Trial>>& items, const std::string& id) {
  return *std::find_if(items.begin(), items.end(),
                       [&id](const Item<Trial>& item) { return item.id == id; });
}

/// The error that every item gives when a part that it needs cannot run here.
ItemResult unusable_result(const std::string& id, const ResolvedPlugin& part);

/// The matrix that gives a checklist its other parts.
Matrix default_matrix(const Discovered& plugins);

} // namespace wfcore
