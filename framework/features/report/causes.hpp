#pragma once

#include "domain/result.hpp"
#include "domain/run_record.hpp"

namespace wfcore {

/// Lines that broke for one reason, and whom to ask.
struct Cause {
  Status status{};         ///< Fail, error or xpass.
  std::string where{};     ///< The seam, or the kind of a line that is no episode; may be empty.
  std::string kind{};      ///< Of the part that is blamed, such as "provider".
  std::string name{};      ///< That part's, in the matrix.
  std::string owner{};     ///< As the matrix gives it; may be empty.
  Result example{};        ///< The line with the first id, without its calls and attempts.
  Strings other_reasons{}; ///< One for each other way in which its lines put it.
  Strings ids{};           ///< Sorted, each once.
  Strings again{};         ///< The command that runs them again; for many, with their like.
};

/// The reason without what differs from one episode to the next: its parts' names, its task, its
/// sandbox, and words with a digit, but for exit statuses and HTTP statuses.
std::string general_reason(const Result& result);

/// The glob that --only takes for this line alone.
std::string only_pattern(const Result& result);

/// Groups a run's failures, so that one broken plugin is one entry. Pure.
class Causes {
public:
  explicit Causes(const RunRecord& record);

  /// Takes every line, since what passed clears a plugin.
  void add(const Result& result);
  /// The largest first. The order of the lines does not matter.
  std::vector<Cause> list() const;

  /// The command that runs one line again.
  Strings again(const Result& result) const;

private:
  /// Provider, harness, environment and model.
  using Parts = std::array<std::string, 4>;
  struct Lines {
    Result example;
    Strings ids;
  };
  using Group = std::map<Parts, Lines>;
  using Members = std::vector<const Group::value_type*>;

  std::optional<std::size_t> blamed_axis(const Members& members) const;
  Strings again(const Cause& cause) const;

  Strings run_again_;
  std::map<std::pair<std::string, std::string>, std::string> owners_;
  std::map<std::string, Group> groups_;
  /// For each axis, the parts that ran an episode, and whether one passed.
  std::array<std::map<std::string, bool>, 4> passed_;
};

} // namespace wfcore
