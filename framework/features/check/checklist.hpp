#pragma once

#include "features/check/item.hpp"
#include "plan/resolved_matrix.hpp"

namespace wfcore {

/// One plugin's items. Run them with run_checklist().
struct Checklist {
  Strings ids{};         ///< In the order in which they are reported.
  std::string version{}; ///< Of the program under test.
  std::size_t jobs = 1;
  /// Gets the chosen items of one trial, and gives a result for each.
  std::function<std::vector<ItemResult>(const Strings& ids)> run{};
  /// Items with the same entry share a trial. One without an entry has its own.
  StringMap trials{};
  /// Those that may fail for what another item of their trial did, and then get one of their own.
  Strings retried_alone{};
  /// The earlier items without which an item can only fail, for a cause that is not its own.
  std::map<std::string, Strings> after{};
  StringMap shortcomings{};  ///< As declared: an item's id, and what is known of it.
  Culprit subject{};         ///< The plugin that is checked.
  bool errors_block = false; ///< Whether an error, too, makes skips of the items after it.
};

/// Throws Error::bad_input for a declared shortcoming that is no item.
void check_shortcomings(const ResolvedPlugin& plugin, const Checklist& checklist);

/// Runs the items `ids` and reports each in that order, one call at a time. A declared shortcoming
/// is an xfail or an xpass, and an item that failed after one that it needs is skipped. After an
/// interrupt there are fewer results.
std::vector<ItemResult> run_checklist(const Checklist& checklist, const Strings& ids,
                                      const std::function<void(const ItemResult&)>& report = {});

/// `plugins` must outlive the checklist.
Checklist provider_checklist(const PluginSpec& provider, const Discovered& plugins);

/// The sandboxes come from the first usable provider of `matrix`, or else from the default one.
Checklist environment_checklist(PluginSpec environment, const std::optional<fs::path>& matrix,
                                const Discovered& plugins);

/// Likewise. Throws Error::bad_input for a shortcoming that is no item.
Checklist harness_checklist(const PluginSpec& harness, const std::optional<fs::path>& matrix,
                            const Discovered& plugins);

/// Whichever of the three fits the plugin.
Checklist checklist_for(const PluginSpec& spec, const std::optional<fs::path>& matrix,
                        const Discovered& plugins);

} // namespace wfcore
