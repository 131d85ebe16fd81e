#pragma once

#include "domain/run_record.hpp"
#include "judge/flakes.hpp"
#include "judge/parity.hpp"
#include "judge/reward_rates.hpp"
#include "run/coverage.hpp"
#include "run/exit_status.hpp"

namespace wfcore {

/// All that follows from a run's results, whether they come from its episodes or from its folder.
class Tally {
public:
  explicit Tally(const RunRecord& record);

  void add(const Result& result);

  /// The failed lines that compare episodes: parity and rates. add() them like any other.
  std::vector<Result> derived() const;
  /// Episodes and check items that the run planned and that have no line.
  std::size_t missing() const { return planned_ - std::min(planned_, lines_); }
  /// A sentence for each way in which the run is not whole, apart from its errors.
  Strings gaps() const;
  ExitStatus exit_status() const;

  Coverage coverage;
  RewardRates rates;
  Flakes flakes;

private:
  Parity parity_;
  std::size_t planned_;
  std::size_t lines_ = 0;
  bool is_shard_;
  bool any_ran_ = false;
  bool any_failed_ = false;
  bool any_error_ = false;
  bool lacks_plugin_;
  MergedShards merged_;
  std::map<std::string, std::size_t> unforeseen_skips_; ///< By their code.
};

} // namespace wfcore
