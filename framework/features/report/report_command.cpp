#include "features/report/report_command.hpp"

#include "features/command/terminal.hpp"
#include "features/report/reports.hpp"
#include "run/merge.hpp"
#include "run/storage/stored_run.hpp"

namespace wfcore {

int report_run(const fs::path& folder, const std::string& baseline) {
  Overview run(folder);
  if (!baseline.empty()) {
    run.baseline.emplace(baseline);
  }
  const Strings problems = write_reports(run);
  print(run.console_text());
  std::ranges::for_each(problems, tell);
  const ExitStatus status = run.tally.exit_status();
  return status == all_well && !problems.empty() ? could_not_run : status;
}

int report_command(const Arguments& arguments) {
  const std::vector<fs::path> folders(arguments.names.begin(), arguments.names.end());
  const auto out = arguments.out.empty() ? std::nullopt : std::optional<fs::path>(arguments.out);
  if (!arguments.baseline.empty()) {
    read_run_record(arguments.baseline); // so that a bad one leaves no merge behind
  }
  std::error_code unknown;
  const bool in_place = folders.size() == 1 && !out && fs::exists(folders[0] / "run.json", unknown);
  return report_run(in_place ? folders[0] : merge_runs(folders, out), arguments.baseline);
}

} // namespace wfcore
