#include "features/drift/diff_command.hpp"

#include "features/command/terminal.hpp"
#include "features/drift/diff.hpp"

namespace wfcore {

int diff_command(const Arguments& arguments) {
  const RunDigest old = read_run_digest(arguments.old_run);
  const Diff diff = compare_runs(old, read_run_digest(arguments.new_run));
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
  return diff.count(Change::newly_failing) > 0 ? something_failed : all_well;
}

} // namespace wfcore
