#include "endpoints/model/live/probe.hpp"

#include "base/text.hpp"
#include "endpoints/model/live/redaction.hpp"
#include "endpoints/model/live/upstream_call.hpp"

#include <variant>

namespace wfcore {
namespace {

constexpr FailureCode model_makes_no_calls{
    "model-makes-no-calls", CulpritKind::model,
    "turn on tool calling in the model's server: a tool parser, and a chat template with tools"};
constexpr FailureCode model_probe_failed{"model-probe-failed", CulpritKind::model,
                                         "see in its server's log why it gave no answer"};

const ShownTool& probe_tool() {
  static const ShownTool tool{{.name = "report_ready"},
                              "Reports that you are ready.",
                              parse_json(R"({"type": "object", "required": ["word"],
                                "properties": {"word": {"type": "string"}}})")};
  return tool;
}

std::variant<Reading, UpstreamFailure> ask_for_call(const LiveModel& model, const ModelApi& api,
                                                    bool forced, Clock::time_point deadline) {
  httplib::Request asked;
  asked.body = dump(api.request_call(
      probe_tool(), R"(Call the tool report_ready with the word "ready".)", forced));
  asked.set_header("anthropic-version", "2023-06-01"); // The other APIs ignore it.
  UpstreamCall call(model, upstream_request(model, api, {}, asked), deadline);
  const std::string body = call.send() ? call.read_all() : "";
  if (const auto failure = call.failure()) {
    return *failure;
  }
  const json::value answer = try_parse_json(without_key(body, model.key)).value_or(nullptr);
  Reading reading = read_plain_reply(api, answer);
  if (answer.is_null() || !reading.error.is_null()) {
    return upstream_failure(model, 200, body);
  }
  return reading;
}

} // namespace

std::optional<Problem> probe_live_model(const LiveModel& model, const ModelApi& api,
                                        Milliseconds limit) {
  const Clock::time_point deadline = deadline_after(limit);
  auto answer = ask_for_call(model, api, true, deadline);
  // Some models take no forced choice, as while they think. The prompt alone must then do.
  if (const auto* failure = std::get_if<UpstreamFailure>(&answer);
      failure != nullptr && failure->fault == UpstreamFault::request) {
    answer = ask_for_call(model, api, false, deadline);
  }
  const std::string lead =
      fmt::format("asked for one forced tool call in {}, model {}", api.title, model.name);
  if (const auto* failure = std::get_if<UpstreamFailure>(&answer)) {
    return failure->fault == UpstreamFault::request
               ? problem_of(model_makes_no_calls, lead + " " + failure->reason)
               : problem_of(model_probe_failed, lead + " " + failure->reason, failure->fix);
  }
  const ModelReply& reply = std::get<Reading>(answer).reply;
  if (reply.calls.empty()) {
    return problem_of(model_makes_no_calls,
                      fmt::format("{} made none, and said \"{}\"", lead, excerpt(reply.text)));
  }
  const ToolCall& call = reply.calls.front();
  if (call.name != probe_tool().name || !call.arguments.is_object()) {
    return problem_of(model_makes_no_calls,
                      fmt::format("{} called \"{}\" with {}, not {} with an object", lead,
                                  excerpt(call.name.text()), excerpt(dump(call.arguments)),
                                  probe_tool().name.name));
  }
  return std::nullopt;
}

} // namespace wfcore
