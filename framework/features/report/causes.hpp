#pragma once

#include "domain/result.hpp"
#include "domain/run_record.hpp"

namespace wfcore {

/// What the lines of one cause have in common.
struct CauseKey {
  Status status{};     ///< Fail, error or xpass.
  std::string where{}; ///< The seam, or the kind of a line that is no episode; may be empty.
  std::string code{};
  Culprit culprit{};

  auto operator<=>(const CauseKey&) const = default;
};

/// Lines that broke for one reason, and whom to ask.
struct Cause : CauseKey {
  std::string owner{};     ///< The culprit's, as the matrix gives it; may be empty.
  Result example{};        ///< The line with the first id, without its calls and attempts.
  Strings other_reasons{}; ///< Those of other combinations of plugins, where they differ.
  Strings ids{};           ///< Sorted, each once.
  Strings again{};         ///< The command that runs them again; for many, with their like.
};

/// "harness codex", or "the host".
std::string label_of(const Culprit& culprit);

/// The glob that --only takes for this line alone.
std::string only_pattern(const Result& result);

/// Groups a run's failures by code and culprit, so that one broken plugin is one entry. Pure.
class Causes {
public:
  explicit Causes(const RunRecord& record);

  /// Takes every line, since what passed tells whom to blame for a line without a culprit.
  void add(const Result& result);
  /// The largest first. The order of the lines does not matter.
  std::vector<Cause> list() const;
  /// That of the cause which has this line. Ask only once every line has been added.
  CauseKey key_of(const Result& result) const;

  /// The command that runs one line again.
  Strings again(const Result& result) const;

private:
  struct Lines {
    Result example;
    Strings ids;
  };

  Culprit inferred_culprit(const Result& result) const;
  Strings again(const Cause& cause) const;

  Strings run_again_;
  std::map<Culprit, std::string> owners_;
  /// By what is known of their cause, and by their provider, harness, environment and model.
  std::map<std::pair<CauseKey, Strings>, Lines> groups_;
  std::map<CulpritKind, std::set<std::string>> passed_; ///< The parts of the episodes that passed.
};

/// `command` with `--only PATTERN` as the last of wfcore's own options.
Strings with_only(Strings command, const std::string& pattern);

} // namespace wfcore
