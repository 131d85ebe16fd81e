#include "features/report/baseline.hpp"

#include <fmt/core.h>

namespace wfcore {

std::string Baseline::age_of(const Cause& cause) const {
  const auto fresh = std::ranges::count_if(cause.ids, [&](const std::string& id) {
    const auto before = digest_.outcomes.find(id);
    return before == digest_.outcomes.end() || before->second.worst->status != cause.status ||
           before->second.worst->seam != cause.example.seam;
  });
  if (fresh == std::ssize(cause.ids)) {
    return "new";
  }
  return fresh == 0 ? "known" : fmt::format("known, with {} new", fresh);
}

std::string Baseline::changes(const fs::path& later, const Terminal& terminal) const {
  return diff_text(compare_runs(digest_, read_run_digest(later)), terminal);
}

} // namespace wfcore
