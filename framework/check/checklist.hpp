#pragma once

#include "check/item.hpp"
#include "matrix/parts.hpp"

namespace wfcore {

struct Checklist {
  Strings ids; ///< In the order in which they are reported.
  std::size_t jobs = 1;
  std::function<ItemResult(const std::string& id)> run;
};

/// `plugins` must outlive the checklist.
Checklist provider_checklist(const Choice& provider, const Discovered& plugins);

/// The sandboxes come from the first usable provider of `matrix`, or else from the default one.
Checklist environment_checklist(Choice environment, const std::optional<fs::path>& matrix,
                                const Discovered& plugins);

/// The workers' ends.
json::value serve_provider_item(const json::value& job);
json::value serve_environment_item(const json::value& job);

} // namespace wfcore
