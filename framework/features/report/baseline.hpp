#pragma once

#include "features/drift/diff.hpp"
#include "features/report/causes.hpp"

namespace wfcore {

/// An earlier run, which tells new failures from known ones.
class Baseline {
public:
  /// Throws Error::bad_input.
  explicit Baseline(fs::path run) : folder_(std::move(run)), digest_(read_run_digest(folder_)) {}

  const fs::path& folder() const { return folder_; }

  /// "known" if each of the cause's lines had its status, seam and code there, "new" if none had,
  /// and otherwise "known, with 3 new".
  std::string age_of(const Cause& cause) const;

  /// What `wfcore diff` says of this run and a later one.
  std::string changes(const fs::path& later, const Terminal& terminal) const;

private:
  fs::path folder_;
  RunDigest digest_;
};

} // namespace wfcore
