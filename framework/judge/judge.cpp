#include "judge/judge.hpp"

#include "base/text.hpp"
#include "judge/seams.hpp"

#include <cmath>

namespace wfcore {
namespace {

/// A live model's own trouble says nothing of the workflow, so it is an error and has no reward.
std::optional<SeamProblem> model_outage(const Observations& seen) {
  const std::optional<LiveRecord>& live = seen.transcript.live;
  if (live && live->outage) {
    return SeamProblem{fmt::format("model {} {}", seen.live_model, live->outage->reason),
                       live->outage->fix};
  }
  if (live && live->unanswered && seen.end && seen.end->cause == HarnessEnd::Cause::deadline) {
    return SeamProblem{fmt::format("model {} had not answered by the deadline of {} s",
                                   seen.live_model, seen.timeout / 1s),
                       "raise timeout_seconds, or see why its server is slow"};
  }
  return std::nullopt;
}

Strings live_warnings(const Observations& seen) {
  const LiveRecord live = seen.transcript.live.value_or(LiveRecord());
  Strings warnings;
  if (live.clashing_date) {
    warnings.push_back(fmt::format("{} tells the model that today is {}, and the task has a date "
                                   "of its own; the model may use the wrong one",
                                   seen.harness, *live.clashing_date));
  }
  if (live.capped) {
    warnings.push_back(
        fmt::format("model {} was stopped at max_turns = {}", seen.live_model, live.turns));
  }
  return warnings;
}

std::optional<SeamProblem> check_verification(const Observations& seen) {
  constexpr double tolerance = 1e-9;
  if (seen.verification) {
    return seen.verification;
  }
  const Verified& verified = seen.verified.value();
  if (!seen.expected_reward || std::abs(verified.reward - *seen.expected_reward) <= tolerance) {
    return std::nullopt;
  }
  return SeamProblem{
      fmt::format("every call arrived, but {} gave reward {} where {} is expected{}{}",
                  seen.environment, verified.reward, *seen.expected_reward,
                  verified.detail.empty() ? "" : ": ", excerpt(verified.detail, 400)),
      "mend the verifier or the solution; a verifier must not depend on a harness's names"};
}

std::optional<SeamProblem> check(Seam seam, const Observations& seen, Strings& warnings) {
  switch (seam) {
  case Seam::sandbox:
    return seen.sandbox;
  case Seam::launch:
    return seen.launch;
  case Seam::model:
    return check_model(seen);
  case Seam::tool_delivery:
    return check_delivery(seen);
  case Seam::tool_call:
    return check_calls(seen, warnings);
  case Seam::completion:
    return check_completion(seen);
  case Seam::verification:
    return check_verification(seen);
  case Seam::cleanup:
    return seen.cleanup;
  }
  return std::nullopt;
}

} // namespace

std::optional<SeamProblem> check_model(const Observations& seen) {
  const Transcript& transcript = seen.transcript;
  if (transcript.requests == 0) {
    const std::string refused = seen.refused_requests.empty()
                                    ? ""
                                    : " (refused: " + name_some(seen.refused_requests, 3) + ")";
    return SeamProblem{fmt::format("{} never reached the model endpoint{}; it {}", seen.harness,
                                   refused, describe_end(seen)),
                       "point the harness at the episode's model URL, with the token as its key"};
  }
  if (transcript.failure && !transcript.finished()) {
    return SeamProblem{fmt::format("the model answered {} ({}); then {} {}",
                                   transcript.failure->status, excerpt(transcript.failure->message),
                                   seen.harness, describe_end(seen)),
                       "mend what the model's error names; the harness did not get past it"};
  }
  if (transcript.live && transcript.live->unanswered) {
    return SeamProblem{
        fmt::format("{} did not wait for the model's answer; it {}", seen.harness,
                    describe_end(seen)),
        "raise the harness's own timeout for model requests, or see its output in the evidence"};
  }
  if (!transcript.prompt_arrived) {
    return SeamProblem{fmt::format("{} made {}, and no user message held the task's prompt whole",
                                   seen.harness, count_of(transcript.requests, "model request")),
                       "give the harness the prompt by a file or standard input, unchanged"};
  }
  return std::nullopt;
}

std::optional<SeamProblem> check_completion(const Observations& seen) {
  const HarnessEnd& end = *seen.end;
  const bool finished = seen.transcript.finished();
  if (end.cause != HarnessEnd::Cause::itself) {
    return SeamProblem{
        fmt::format("{} {}", seen.harness, describe_end(seen)),
        finished ? "make the harness exit after its last turn, or raise exit_grace_seconds"
                 : "raise timeout_seconds, or see in the evidence where the harness waits"};
  }
  if (!finished) {
    return SeamProblem{
        fmt::format("before the model's last turn, {} {}", seen.harness, describe_end(seen)),
        "raise the harness's limit on turns"};
  }
  if (end.failure && end.outlived_turn) {
    return SeamProblem{
        fmt::format("after the model's last turn, {} {}", seen.harness, describe_end(seen)),
        end.fix.empty() ? "see the harness's output in the evidence" : end.fix};
  }
  if (end.failure) {
    return SeamProblem{fmt::format("{} reported failure after the model's last turn ({}); it {}",
                                   seen.harness, excerpt(*end.failure), describe_end(seen)),
                       "see the harness's output in the evidence"};
  }
  return std::nullopt;
}

std::string describe_end(const Observations& seen) {
  const HarnessEnd& end = seen.end.value();
  if (end.cause == HarnessEnd::Cause::deadline) {
    return fmt::format("hung, and was stopped at the deadline of {} s", seen.timeout / 1s);
  }
  if (end.cause == HarnessEnd::Cause::grace) {
    return fmt::format("was still running {} s after the model's last turn, and was stopped",
                       seen.exit_grace / 1s);
  }
  if (end.outlived_turn) {
    return "ended its turn" + (end.failure ? ": " + excerpt(*end.failure) : "");
  }
  const Finished& finished = end.finished;
  const std::string errors = last_words(finished.err.tail());
  const std::string words = errors.empty() ? last_words(finished.out.tail()) : errors;
  return fmt::format("ended with {}{}{}", finished.ending(), words.empty() ? "" : ": ", words);
}

Verdict judge(const Observations& seen) {
  if (seen.error) {
    return {.status = Status::error, .problem = *seen.error};
  }
  if (auto outage = model_outage(seen)) {
    return {.status = Status::error, .problem = std::move(*outage)};
  }
  Verdict verdict{.status = Status::pass, .warnings = live_warnings(seen)};
  if (auto warning = naming_warning(seen)) {
    verdict.warnings.push_back(std::move(*warning));
  }
  for (std::size_t index = 0; index < enum_names<Seam>().size() && !verdict.seam; ++index) {
    if (auto problem = check(static_cast<Seam>(index), seen, verdict.warnings)) {
      verdict.status = Status::fail;
      verdict.seam = static_cast<Seam>(index);
      verdict.problem = std::move(*problem);
    }
  }
  if (!verdict.seam || *verdict.seam > Seam::tool_call) {
    verdict.scored = seen.verified;
  }
  if (seen.cleanup && verdict.seam != Seam::cleanup) {
    verdict.warnings.push_back("cleanup broke too: " + seen.cleanup->reason);
  }
  return verdict;
}

json::array ledger_lines(const Observations& seen, bool with_shown_names) {
  const auto causes = pair_calls(seen);
  json::array lines;
  for (std::size_t index = 0; index < causes.size(); ++index) {
    const Arrival& arrival = seen.arrivals[index];
    if (arrival.is_search) {
      continue;
    }
    json::object line{{"server", seen.apps.server}, {"tool", arrival.tool}};
    if (with_shown_names) {
      line["seen_as"] =
          null_if_empty(causes[index] != nullptr ? causes[index]->intent->seen_as : "");
    }
    line["arguments"] = arrival.arguments;
    line["is_error"] = arrival.is_error;
    lines.push_back(std::move(line));
  }
  return lines;
}

} // namespace wfcore
