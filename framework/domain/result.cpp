#include "domain/result.hpp"

#include <cmath>

namespace wfcore {
namespace {

json::value rounded(std::optional<double> seconds) {
  constexpr double per_second = 10000;
  return seconds ? json::value(std::round(*seconds * per_second) / per_second) : json::value();
}

} // namespace

json::object to_json(const Result& result) {
  json::object line{{"kind", result.kind},
                    {"id", result.id},
                    {"provider", null_if_empty(result.provider)},
                    {"harness", null_if_empty(result.harness)},
                    {"environment", null_if_empty(result.environment)},
                    {"exposure", null_if_empty(result.exposure)},
                    {"model", null_if_empty(result.model)},
                    {"task", null_if_empty(result.task)},
                    {"status", result.status},
                    {"seam", null_if_empty(result.seam)},
                    {"code", null_if_empty(result.code)},
                    {"reason", null_if_empty(result.reason)},
                    {"fix", null_if_empty(result.fix)},
                    {"reward", or_null(result.reward)},
                    {"state_digest", null_if_empty(result.state_digest)},
                    {"sandbox_name", null_if_empty(result.sandbox_name)},
                    {"calls", result.calls},
                    {"refused_calls", or_null(result.refused_calls)},
                    {"seconds", nullptr},
                    {"warnings", to_json(result.warnings)},
                    {"evidence", null_if_empty(result.evidence)}};
  if (result.total_seconds) {
    line["seconds"] = {{"total", rounded(result.total_seconds)},
                       {"harness", rounded(result.harness_seconds)}};
  }
  if (!result.stages.empty()) {
    json::object& stages = line["stages"].emplace_object();
    for (const auto& stage : result.stages) {
      stages[stage.key()] = rounded(number_at(result.stages, stage.key()));
    }
  }
  if (result.repeat) {
    line["repeat"] = *result.repeat;
  }
  if (result.live) {
    line["turns"] = or_null(result.turns);
    line["tokens"] = result.tokens;
  }
  if (result.kept) {
    line["kept"] = json::object{{"enter", to_json(*result.kept)}};
  }
  if (!result.attempts.empty()) {
    line["attempts"] = to_json(result.attempts);
  }
  if (!result.episodes.empty()) {
    line["episodes"] = to_json(result.episodes);
  }
  return line;
}

Result result_from_json(const json::value& line) {
  const auto repeat = integer_at(line, "repeat");
  const json::value& kept = field(line, "kept");
  Result result{.kind = text_at(line, "kind"),
                .id = text_at(line, "id"),
                .provider = text_at(line, "provider"),
                .harness = text_at(line, "harness"),
                .environment = text_at(line, "environment"),
                .exposure = text_at(line, "exposure"),
                .model = text_at(line, "model"),
                .task = text_at(line, "task"),
                .repeat = repeat ? std::optional(static_cast<std::size_t>(*repeat)) : std::nullopt,
                .live = line.is_object() && line.get_object().contains("turns"),
                .status = text_at(line, "status"),
                .seam = text_at(line, "seam"),
                .code = text_at(line, "code"),
                .reason = text_at(line, "reason"),
                .fix = text_at(line, "fix"),
                .reward = number_at(line, "reward"),
                .state_digest = text_at(line, "state_digest"),
                .sandbox_name = text_at(line, "sandbox_name"),
                .calls = field(line, "calls"),
                .refused_calls = integer_at(line, "refused_calls"),
                .turns = integer_at(line, "turns"),
                .tokens = field(line, "tokens"),
                .total_seconds = number_at(field(line, "seconds"), "total"),
                .harness_seconds = number_at(field(line, "seconds"), "harness"),
                .stages = object_at(line, "stages"),
                .warnings = strings_at(line, "warnings"),
                .evidence = text_at(line, "evidence"),
                .kept = kept.is_null() ? std::nullopt : std::optional(strings_at(kept, "enter")),
                .episodes = strings_at(line, "episodes")};
  for (const json::value& attempt : array_at(line, "attempts")) {
    result.attempts.push_back(result_from_json(attempt));
  }
  return result;
}

} // namespace wfcore
