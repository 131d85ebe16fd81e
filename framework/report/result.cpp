#include "report/result.hpp"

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
  if (result.repeat) {
    line["repeat"] = *result.repeat;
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

} // namespace wfcore
