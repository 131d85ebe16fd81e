#include "features/report/baseline.hpp"

#include <fmt/format.h>

namespace wfcore {

std::string Baseline::age_of(const Cause& cause) const {
  const auto fresh = std::ranges::count_if(cause.ids, [&](const std::string& id) {
    const auto before = digest_.outcomes.find(id);
    if (before == digest_.outcomes.end()) {
      return true;
    }
    const Ending& was = *before->second.worst;
    return was.status != cause.status || was.seam != cause.example.seam ||
           (was.culprit && cause.example.culprit && was.code != cause.code);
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
