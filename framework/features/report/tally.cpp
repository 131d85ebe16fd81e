#include "features/report/tally.hpp"

namespace wfcore {
namespace {

std::map<std::string, double> reward_gates(const json::value& record) {
  std::map<std::string, double> gates;
  for (const auto& model : object_at(field(record, "matrix"), "model")) {
    if (const auto least = number_at(model.value(), "min_reward")) {
      gates[model.key()] = *least;
    }
  }
  return gates;
}

bool lacks_shard(const json::value& record) {
  const json::value& merged = field(record, "merged");
  return !array_at(merged, "missing").empty() || !array_at(merged, "unfinished").empty();
}

} // namespace

Tally::Tally(const json::value& record)
    : rates(reward_gates(record)),
      planned_(static_cast<std::size_t>(integer_at(record, "planned").value_or(0))),
      is_shard_(integer_at(field(record, "shard"), "count") > 1 || lacks_shard(record)),
      incomplete_(flag_at(record, "lacks_plugin") || lacks_shard(record)) {
  for (const json::value& cell : array_at(record, "grid")) {
    summary.add_axes(text_at(cell, "provider"), text_at(cell, "harness"));
  }
}

void Tally::add(const Result& result) {
  lines_ += result.is_derived() ? 0 : 1;
  // The plan could not foresee this skip, so the episode was expected to run.
  incomplete_ = incomplete_ || (result.status == Status::skip && result.seconds);
  summary.add(result);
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
  if (summary.failed()) {
    return something_failed;
  }
  const bool idle = summary.ran() == 0 && !summary.any_check_ran() && !is_shard_;
  return incomplete_ || idle || missing() > 0 || summary.count(Status::error) > 0 ? could_not_run
                                                                                  : all_well;
}

} // namespace wfcore
