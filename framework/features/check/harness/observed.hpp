#pragma once

// From what a check saw to what the harness should declare. Every function is pure.

#include "domain/naming.hpp"
#include "features/check/checklist.hpp"

namespace wfcore {

/// The constraints that explain how a name of letters and underscores was shown. These three give
/// nothing if no constraints do.
std::optional<json::object> observed_prefix(const std::string& server, const std::string& tool,
                                            const ToolName& shown);
/// For a name with each of ".-_" once. `naming` has the right prefix.
std::optional<json::object> observed_punctuation(Naming naming, const std::string& server,
                                                 const std::string& tool, const ToolName& shown);
/// For an over-long name that was shortened.
std::optional<json::object> observed_overflow(Naming naming, const std::string& server,
                                              const std::string& tool, const ToolName& shown);

/// TOML for a matrix, with which `results` would have no failure. Empty if nothing is amiss.
std::string observed_table(const std::string& harness, const Checklist& checklist,
                           const std::vector<ItemResult>& results);

} // namespace wfcore
