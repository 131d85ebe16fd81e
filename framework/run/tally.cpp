#include "run/tally.hpp"

namespace wfcore {
namespace {

std::map<std::string, double> reward_gates(const RunRecord& record) {
  std::map<std::string, double> gates;
  for (const auto& model : object_at(record.matrix, "model")) {
    if (const auto least = number_at(model.value(), "min_reward")) {
      gates[model.key()] = *least;
    }
  }
  return gates;
}

} // namespace

Tally::Tally(const RunRecord& record)
    : rates(reward_gates(record)), planned_(record.planned.value_or(0)),
      is_shard_(record.shard.count > 1 || record.lacks_shard()),
      incomplete_(record.lacks_plugin || record.lacks_shard()) {}

void Tally::add(const Result& result) {
  lines_ += result.is_derived() ? 0 : 1;
  any_ran_ = any_ran_ || result.status != Status::skip;
  any_failed_ = any_failed_ || is_one_of(result.status, {Status::fail, Status::xpass});
  // A skip with a time is one that the plan could not foresee, so the episode was meant to run.
  incomplete_ = incomplete_ || result.status == Status::error ||
                (result.status == Status::skip && result.seconds);
  parity_.add(result);
  rates.add(result);
  flakes.add(result);
}

std::vector<Result> Tally::derived() const {
  std::vector<Result> lines = parity_.differences();
  // A shard has only part of each rate.
  for (Result& shortfall : is_shard_ ? std::vector<Result>() : rates.shortfalls()) {
    lines.push_back(std::move(shortfall));
  }
  return lines;
}

ExitStatus Tally::exit_status() const {
  if (any_failed_) {
    return something_failed;
  }
  const bool nothing_ran = !any_ran_ && !is_shard_;
  return incomplete_ || nothing_ran || missing() > 0 ? could_not_run : all_well;
}

} // namespace wfcore
