#pragma once

// An item runs in a worker of its own, so that a crash or a hang is one verdict.

#include "check/provider_trial.hpp"
#include "matrix/parts.hpp"

namespace wfcore {

/// `job` lacks only the item's id. Sandboxes that the worker leaves are destroyed.
ItemResult run_item_in_worker(json::object job, const std::string& id, bool serves_http);

/// The worker's end. `sandboxes` holds those that `body` makes.
json::value serve_item(const char* rule, const std::function<void()>& body,
                       ProviderTrial& sandboxes);

template <class Trial>
const Item<Trial>& find_item(const std::vector<Item<Trial>>& items, const std::string& id) {
  return *std::find_if(items.begin(), items.end(),
                       [&id](const Item<Trial>& item) { return item.id == id; });
}

/// The error that every item gives when a part that it needs cannot run here.
ItemResult unusable_result(const std::string& id, const Part& part);

/// The matrix that gives a checklist its other parts.
Matrix default_matrix(const Discovered& plugins);

} // namespace wfcore
