#pragma once

#include "features/report/tally.hpp"
#include "plan/parts.hpp"

namespace wfcore {

struct Shard {
  std::size_t index = 1; ///< From 1.
  std::size_t count = 1;
};

struct Arguments {
  Strings plugin_dirs;
  std::string matrix;
  std::string kind; ///< Of the plugin that `check` and `new` are about.
  std::string name; ///< Of the new plugin, the schema or the shell.
  Strings names;    ///< For `check`; for `report`, the folders.
  std::string out;
  std::string baseline;
  std::string image_context;
  std::string save_replay;
  std::size_t jobs = 0; ///< Zero for one a core.
  Strings only;
  Strings families;
  std::optional<std::string> failed; ///< The run whose failures to take; empty for the newest.
  std::size_t repeat = 1;
  Shard shard;
  std::optional<std::size_t> slurm; ///< The number of shards; zero if none was given.
  Strings sbatch;
  bool latest = false;
  Strings releases; ///< HARNESS=VERSION.
  std::string good; ///< For `bisect`.
  std::string bad;
  std::string old_run; ///< For `diff`.
  std::string new_run;
  bool resume = false;
  bool keep = false;
  bool json = false;
  bool markdown = false;
};

/// Thrown to end a command by the signal that interrupted it.
struct Interruption {
  std::string message;
};

int run_command(const Arguments& arguments);
/// `run --slurm`.
int slurm_run(const Arguments& arguments);
int plan_command(const Arguments& arguments);
int install_command(const Arguments& arguments);
int diff_command(const Arguments& arguments);
int bisect_command(const Arguments& arguments);
int list_command(const Arguments& arguments);
int check_command(const Arguments& arguments);
int new_command(const Arguments& arguments);
int report_command(const Arguments& arguments);
int sweep_command(const Arguments& arguments);
int schema_command(const Arguments& arguments);
int completion_command(const Arguments& arguments);

/// The user's folders first, then the bundled one. Files that were left out are reported.
Discovered find_plugins(const Arguments& arguments);
/// The matrix, narrowed to the chosen families, with the chosen releases.
Matrix load_matrix(const Arguments& arguments);
/// The same, with what its plugins say.
ResolvedMatrix load_parts(const Arguments& arguments);

/// The command to which --only is added to run one episode again.
Strings run_again(const Arguments& arguments);

/// Writes a stored run's reports, prints its summary, and gives its exit status.
int report_run(const fs::path& folder, const std::string& baseline = {});

/// To standard error, after "wfcore: ".
void tell(std::string_view message);

} // namespace wfcore
