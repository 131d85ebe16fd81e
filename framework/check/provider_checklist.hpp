#pragma once

#include "check/item.hpp"
#include "matrix/parts.hpp"

namespace wfcore {

/// In the order in which they are reported.
Strings provider_item_ids();

/// Runs one item, in a worker of its own. Nothing if it was interrupted.
std::optional<ItemResult> run_provider_item(const Part& provider, const Discovered& plugins,
                                            const std::string& id);

/// The worker's end.
json::value serve_provider_item(const json::value& job);

} // namespace wfcore
