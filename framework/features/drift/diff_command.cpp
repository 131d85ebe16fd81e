#include "features/drift/diff_command.hpp"

#include "features/command/terminal.hpp"
#include "features/drift/diff.hpp"

namespace wfcore {

int diff_command(const Arguments& arguments) {
  const RunDigest old = read_run_digest(arguments.old_run);
  const RunDigest now = read_run_digest(arguments.new_run);
  const Diff diff = compare_runs(old, now);
  if (arguments.json) {
    for (const Change& change : diff.changes) {
      print(dump(to_json(change)) + "\n");
    }
    for (const Drift& drift : diff.drifts) {
      print(dump(to_json(drift)) + "\n");
    }
  } else {
    print(diff_text(diff, Terminal::detect()));
  }
  if (diff.count(Change::newly_failing) > 0) {
    return something_failed;
  }
  const bool lost_lines = diff.count(Change::gone) > 0 && now.is_unfinished();
  if (lost_lines) {
    tell(arguments.new_run + " did not finish, so what is gone from it may be broken");
  }
  return lost_lines || diff.count(Change::newly_skipped) > 0 ? could_not_run : all_well;
}

} // namespace wfcore
