#pragma once

#include "features/check/planned_checks.hpp"
#include "features/command/loading.hpp"
#include "plan/plan.hpp"

#include <set>

namespace wfcore {

/// What the command line leaves of a matrix's episodes and check items. A choice that matches
/// nothing is thrown as Error::bad_input.
class Selection {
public:
  Selection(const ResolvedMatrix& parts, const Arguments& arguments, bool require_installed);

  /// The content of run.json.
  const json::object& record() const { return record_; }
  RunRecord run() const { return decode<RunRecord>(record_); }
  std::size_t check_items() const;

  /// Drops what has a line already, by Result::key().
  void leave_out(const std::set<std::string>& done);

  std::vector<Planned> plan;
  std::vector<PlannedChecks> checks;

private:
  Strings ids() const;
  void keep(const std::function<bool(const std::string& id)>& wanted);
  void keep_only(const Arguments& arguments);
  void keep_failures(const fs::path& run);
  void keep_shard(const Shard& shard);

  Discovered plugins_;
  json::object record_;
};

} // namespace wfcore
