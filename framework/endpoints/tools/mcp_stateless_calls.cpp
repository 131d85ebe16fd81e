#include "endpoints/tools/mcp_stateless_calls.hpp"

#include "endpoints/tools/mcp_protocol.hpp"

namespace wfcore {
namespace {

constexpr const char* question_key = "question";

/// The parts of a call that its retry must repeat. A waiting call keeps only these, because the
/// ledger limits their size.
json::object identity_of(const json::value& params) {
  return {{"name", field(params, "name")}, {"arguments", object_at(params, "arguments")}};
}

/// Null unless the request asked for this kind of notification.
json::value notification_for(const json::value& request, json::value message) {
  const std::string method = text_at(message, "method");
  if (method == "notifications/progress") {
    const json::value& token = field(field(field(request, "params"), "_meta"), "progressToken");
    message.at("params").as_object()["progressToken"] = token;
    return token.is_null() ? json::value() : message;
  }
  const auto least = log_severity(request_meta(request, "logLevel"));
  const bool wanted = method == "notifications/message" && least &&
                      log_severity(field(field(message, "params"), "level")) >= least;
  return wanted ? message : json::value();
}

/// An error about the client's missing capabilities, unless the tool succeeded without them.
json::value response_for(const json::value& request, json::value response,
                         const json::object& lacking) {
  const json::value& result = field(response, "result");
  if (!lacking.empty() && (result.is_null() || flag_at(result, "isError"))) {
    const json::array& content = array_at(result, "content");
    const std::string said = content.empty() ? "" : text_at(content.front(), "text");
    return rpc_error(field(request, "id"), missing_capability,
                     said.empty() ? "Missing required client capability" : said,
                     {{"requiredCapabilities", lacking}});
  }
  response.as_object()["id"] = field(request, "id");
  return response;
}

} // namespace

// "any" is a placeholder for the progress token, which each round trip replaces with its own.
StatelessCalls::Call::Call(ClientRequests& questions, const json::value& request, Run run)
    : identity(identity_of(field(request, "params"))),
      stream(questions, "any", [this, run = std::move(run)](const ClientChannel& client) {
        return run(client, *cancellation);
      }) {}

PendingCall StatelessCalls::serve(const json::value& request, Run run) {
  const json::value& params = field(request, "params");
  const bool is_retry = !field(params, "requestState").is_null();
  if (!is_retry) {
    give_up_waiting();
  }
  const auto call =
      is_retry ? take_waiting(params) : std::make_shared<Call>(questions_, request, std::move(run));
  if (!call) {
    return {[request] {
      return rpc_error(field(request, "id"), invalid_params, "Invalid requestState");
    }};
  }
  if (is_retry) {
    const json::value& answer = field(field(params, "inputResponses"), question_key);
    if (!answer.is_object()) {
      return {[this, call, request] { return ask(call, request); }};
    }
    questions_.take_answer(rpc_result(field(call->question, "id"), answer));
  }
  return {[this, call, request] { return next(call, request); }, call->cancellation};
}

/// Fails the open questions when the client starts another call, since they would block it. An
/// answer that arrives within 250 ms still counts.
void StatelessCalls::give_up_waiting() {
  std::unique_lock lock(mutex_);
  taken_.wait_for(lock, 250ms, [this] {
    return std::all_of(waiting_.begin(), waiting_.end(),
                       [](const auto& entry) { return entry.second->given_up; });
  });
  for (const auto& [state, call] : waiting_) {
    call->given_up = true;
    questions_.take_answer(
        rpc_error(field(call->question, "id"), internal_error, "the client did not answer"));
  }
}

std::shared_ptr<StatelessCalls::Call> StatelessCalls::take_waiting(const json::value& params) {
  const std::lock_guard lock(mutex_);
  const auto found = waiting_.find(text_at(params, "requestState"));
  if (found == waiting_.end() || found->second->identity != identity_of(params)) {
    return nullptr;
  }
  taken_.notify_all();
  return std::move(waiting_.extract(found).mapped());
}

json::value StatelessCalls::next(const std::shared_ptr<Call>& call, const json::value& request) {
  while (true) {
    json::value message = call->stream.next();
    if (message.is_null()) {
      return message;
    }
    if (CallStream::is_response(message)) {
      return response_for(request, std::move(message), call->lacking);
    }
    const json::value id = field(message, "id");
    const std::string method = text_at(message, "method");
    const std::string capability = method.substr(0, method.find('/'));
    if (id.is_null()) {
      if (message = notification_for(request, message); !message.is_null()) {
        return message;
      }
    } else if (method == "ping") {
      questions_.take_answer(rpc_result(id, json::object()));
    } else if (method != "elicitation/create" && method != "sampling/createMessage" &&
               method != "roots/list") {
      questions_.take_answer(rpc_error(id, method_not_found, "a client cannot be asked " + method));
    } else if (field(request_meta(request, "clientCapabilities"), capability).is_null()) {
      call->lacking[capability] = json::object();
      questions_.take_answer(rpc_error(id, missing_capability, "the client lacks " + capability));
    } else {
      call->question = std::move(message);
      return ask(call, request);
    }
  }
}

json::value StatelessCalls::ask(const std::shared_ptr<Call>& call, const json::value& request) {
  const std::string state = dump(field(call->question, "id"));
  json::object questions;
  questions[question_key] = {{"method", field(call->question, "method")},
                             {"params", field(call->question, "params")}};
  const std::lock_guard lock(mutex_);
  call->given_up = false;
  waiting_[state] = call;
  return rpc_result(field(request, "id"), {{"resultType", "input_required"},
                                           {"inputRequests", std::move(questions)},
                                           {"requestState", state}});
}

} // namespace wfcore
