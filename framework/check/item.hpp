#pragma once

#include "support/error.hpp"

#include <functional>
#include <string>

namespace wfcore {

/// One item of a checklist. It passes by returning. It throws Error::refused to fail, and
/// Error::unsupported, through skip_unless, to be skipped; any other exception is an error.
template <class Trial>
struct Item {
  const char* id; ///< Stable: "GROUP.NAME".
  /// What must hold. It is also the fix, unless the failure gives a better one.
  const char* rule;
  void (*run)(Trial&);
};

inline void expect(bool holds, const std::string& otherwise, const std::string& fix = {}) {
  if (!holds) {
    throw Error::refused(otherwise, fix);
  }
}

inline void skip_unless(bool applies, const std::string& reason, const std::string& fix) {
  if (!applies) {
    throw Error(WF_UNSUPPORTED, reason, fix);
  }
}

/// Whether the real system refuses `action`. A broken one is still thrown.
inline bool is_refused(const std::function<void()>& action) {
  try {
    action();
    return false;
  } catch (const Error& error) {
    if (error.status != WF_REFUSED) {
      throw;
    }
    return true;
  }
}

/// What it means for an item that `error` was thrown.
inline const char* status_for(const Error& error) {
  return error.status == WF_REFUSED ? "fail" : error.status == WF_UNSUPPORTED ? "skip" : "error";
}

struct ItemResult {
  std::string id;
  std::string status; ///< "pass", "fail", "skip" or "error".
  std::string reason{};
  std::string fix{};
  std::string diagnostics{};
};

} // namespace wfcore
