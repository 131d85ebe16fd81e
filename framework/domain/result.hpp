#pragma once

#include "base/json.hpp"

#include <array>

namespace wfcore {

/// The version of run.json and results.jsonl.
inline constexpr int results_schema_version = 1;

/// One line of results.jsonl. Empty text is written as null.
struct Result {
  std::string kind = "episode"; ///< Or "check", "parity" or "reward".
  std::string id{};
  std::string provider{};
  std::string harness{};
  std::string environment{};
  std::string exposure{};
  std::string model{};
  std::string task{};
  std::optional<std::size_t> repeat{}; ///< From 1, if it is live or repeated.
  bool live = false;
  std::string status{};
  std::string seam{};
  std::string code{};
  std::string reason{};
  std::string fix{};
  std::optional<double> reward{};
  std::string state_digest{};
  std::string sandbox_name{};
  json::value calls{};
  std::optional<std::int64_t> refused_calls{};
  std::optional<std::int64_t> turns{};
  json::value tokens{}; ///< {input, output}, as a live model counted them.
  std::optional<double> total_seconds{};
  std::optional<double> harness_seconds{};
  json::object stages{}; ///< The seconds that each step of the episode took, in order.
  Strings warnings{};
  std::string evidence{};         ///< A folder, relative to the run's.
  std::optional<Strings> kept{};  ///< If the sandbox was kept: the command that enters it.
  std::vector<Result> attempts{}; ///< Every attempt, if there was more than one.
  Strings episodes{};             ///< Those that a parity line compares.

  /// Whether it needs someone's attention.
  bool is_broken() const { return status == "fail" || status == "error" || status == "xpass"; }
  /// An episode's seam, and any other line's kind.
  const std::string& where() const { return kind == "episode" ? seam : kind; }
  /// Whether it compares other lines, and so is made again when those change.
  bool is_derived() const { return kind == "parity" || kind == "reward"; }
  /// Differs for each line of a run.
  std::string key() const { return repeat ? id + "\n" + std::to_string(*repeat) : id; }
};

json::object to_json(const Result& result);
Result result_from_json(const json::value& line);

} // namespace wfcore
