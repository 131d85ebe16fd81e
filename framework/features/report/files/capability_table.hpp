#pragma once

#include "domain/result.hpp"

namespace wfcore {

struct CheckedPlugin {
  std::string name;
  std::string version;
  std::vector<Result> results; ///< Each id is the item's alone.
};

/// Markdown: a table of plugin by item for each tier, then every skip, shortcoming and failure.
/// Its headings start at the second level. Pure.
std::string capability_table(const std::vector<CheckedPlugin>& plugins);

} // namespace wfcore
