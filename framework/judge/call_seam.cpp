#include "judge/seams.hpp"

#include "base/text.hpp"
#include "judge/arguments.hpp"

namespace wfcore {
namespace {

/// Null for a tool that does not exist.
const json::value& schema_of(const Observations& seen, const Intent& intent) {
  static const json::value none;
  const OfferedTool* offered = (intent.by_shell ? seen.apps : seen.toolset).find(intent.tool);
  return offered != nullptr ? offered->input_schema : none;
}

/// A harness may refuse or repair such a call, so it need not arrive as it was sent.
bool is_mistake(const Observations& seen, const Intent& intent) {
  const json::value& schema = schema_of(seen, intent);
  return schema.is_null() || breaks_schema(intent.arguments, schema);
}

bool is_faithful(const Observations& seen, const IssuedCall& issued, const Arrival& arrival) {
  return issued.intent && arrival.tool == issued.intent->tool &&
         !argument_difference(issued.intent->arguments, arrival.arguments,
                              schema_of(seen, *issued.intent));
}

/// When the model next spoke. A call that arrives later cannot have given the result it was told.
Clock::time_point end_of_turn(const Transcript& transcript, const IssuedCall& issued) {
  const auto later = std::find_if(transcript.calls.begin(), transcript.calls.end(),
                                  [&](const IssuedCall& other) { return other.at > issued.at; });
  return later != transcript.calls.end() ? later->at : transcript.finished_at;
}

bool came_during(const Transcript& transcript, const IssuedCall& issued, const Arrival& arrival) {
  return arrival.at >= issued.at && arrival.at < end_of_turn(transcript, issued);
}

enum class Fit { result, arguments, time };

bool fits(Fit fit, const Observations& seen, const IssuedCall& issued, const Arrival& arrival) {
  return fit == Fit::time ||
         (is_faithful(seen, issued, arrival) &&
          (fit == Fit::arguments || carries_text(issued.answer.value_or(""), arrival.result)));
}

std::string told(const Observations& seen, const IssuedCall& issued) {
  if (issued.answer) {
    return fmt::format("the model was told: \"{}\"", excerpt(*issued.answer));
  }
  return fmt::format("the model got no answer, and {} {}", seen.harness, describe_end(seen));
}

std::optional<SeamProblem> check_result(const Observations& seen, const IssuedCall& issued,
                                        const Arrival& arrival, Strings& warnings) {
  if (issued.answer && carries_text(*issued.answer, arrival.result)) {
    return std::nullopt;
  }
  const char* constraint = issued.intent->by_shell ? "max_shell_output_bytes" : "max_result_bytes";
  const auto limit = integer_at(encode(seen.harness_constraints), constraint);
  if (issued.answer && limit && arrival.result.size() > static_cast<std::size_t>(*limit)) {
    warnings.push_back(
        fmt::format("{} cut a result of {}: it has {} bytes, and the declared limit is {}",
                    seen.harness, arrival.tool, arrival.result.size(), *limit));
    return std::nullopt;
  }
  return SeamProblem{
      fmt::format("the result of {} ({} bytes) did not get back whole; {}", arrival.tool,
                  arrival.result.size(), told(seen, issued)),
      issued.answer
          ? fmt::format("make the harness pass results on unchanged, or declare its {}", constraint)
          : "see in the harness's output why it did not ask the model again"};
}

std::optional<SeamProblem> check_call(const Observations& seen, const IssuedCall& issued,
                                      const Arrival* arrival, Strings& warnings) {
  const std::string name = issued.intent            ? issued.intent->seen_as
                           : issued.call.id.empty() ? "the shell"
                                                    : issued.call.name.text();
  const bool faithful = arrival != nullptr && is_faithful(seen, issued, *arrival);
  if (faithful && !schema_of(seen, *issued.intent).is_null()) {
    return check_result(seen, issued, *arrival, warnings);
  }
  if (!issued.intent || is_mistake(seen, *issued.intent)) {
    if (arrival != nullptr && !faithful) {
      warnings.push_back(
          fmt::format("{} repaired the model's wrong call of {}, and it arrived as {} {}",
                      seen.harness, name, arrival->tool, excerpt(dump(arrival->arguments))));
    }
    if (issued.answer) {
      return std::nullopt;
    }
    return SeamProblem{fmt::format("the model called {}; {}", name, told(seen, issued)),
                       "make the harness answer every call, even a wrong one"};
  }
  if (arrival == nullptr) {
    return SeamProblem{
        fmt::format("{} was requested but never received; {}", name, told(seen, issued)),
        issued.intent->by_shell
            ? "let the harness's shell run commands without approval, and reach the loopback"
            : "let the harness call MCP tools without approval, as nobody is there to give it"};
  }
  if (arrival->tool != issued.intent->tool) {
    return SeamProblem{fmt::format("the model called {}, which is {}, and it arrived as {}", name,
                                   issued.intent->tool, excerpt(arrival->tool, 100)),
                       "make the harness send the server the tool's original name"};
  }
  return SeamProblem{fmt::format("the arguments of {} changed on the way: {}", name,
                                 *argument_difference(issued.intent->arguments, arrival->arguments,
                                                      schema_of(seen, *issued.intent))),
                     "make the harness pass arguments on unchanged"};
}

} // namespace

std::vector<const IssuedCall*> pair_calls(const Observations& seen) {
  std::vector<const IssuedCall*> causes(seen.arrivals.size(), nullptr);
  // The best fits first, so that a changed call cannot take another's place, and equal calls that
  // ran side by side each get their own result.
  for (const Fit fit : {Fit::result, Fit::arguments, Fit::time}) {
    for (const IssuedCall& issued : seen.transcript.calls) {
      if (!issued.intent || std::find(causes.begin(), causes.end(), &issued) != causes.end()) {
        continue;
      }

      for (std::size_t index = 0; index < causes.size(); ++index) {
        const Arrival& arrival = seen.arrivals[index];
        if (causes[index] == nullptr && came_during(seen.transcript, issued, arrival) &&
            fits(fit, seen, issued, arrival)) {
          causes[index] = &issued;
          break;
        }
      }
    }
  }
  return causes;
}

std::optional<SeamProblem> check_calls(const Observations& seen, Strings& warnings) {
  const std::vector<const IssuedCall*> causes = pair_calls(seen);
  const auto arrival_of = [&](const IssuedCall* issued) -> const Arrival* {
    const auto found = std::find(causes.begin(), causes.end(), issued);
    return found != causes.end() ? &seen.arrivals[static_cast<std::size_t>(found - causes.begin())]
                                 : nullptr;
  };
  for (const IssuedCall& issued : seen.transcript.calls) {
    if (auto problem = check_call(seen, issued, arrival_of(&issued), warnings)) {
      return problem;
    }
  }
  const auto& calls = seen.transcript.calls;
  const Arrival* extra = nullptr;
  for (std::size_t index = 0; index < causes.size() && extra == nullptr; ++index) {
    // A command that the model wrote itself may call any tool.
    const auto explains = [&](const IssuedCall& issued) {
      return !issued.intent && came_during(seen.transcript, issued, seen.arrivals[index]);
    };
    if (causes[index] == nullptr && std::none_of(calls.begin(), calls.end(), explains)) {
      extra = &seen.arrivals[index];
    }
  }
  if (extra == nullptr) {
    return std::nullopt;
  }
  const bool repeated = std::any_of(calls.begin(), calls.end(), [&](const IssuedCall& issued) {
    return is_faithful(seen, issued, *extra);
  });
  return SeamProblem{
      fmt::format(repeated ? fmt::runtime("{} arrived more often than the model called it")
                           : fmt::runtime("{} arrived, though the model never called it"),
                  excerpt(extra->tool, 100)),
      "make the harness send each of the model's calls once, and no others"};
}

} // namespace wfcore
