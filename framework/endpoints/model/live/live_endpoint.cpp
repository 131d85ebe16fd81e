#include "endpoints/model/live/live_endpoint.hpp"

#include "base/text.hpp"
#include "endpoints/model/live/redaction.hpp"
#include "endpoints/model/sending.hpp"

#include <fmt/core.h>

namespace wfcore {
namespace {

constexpr const char* try_later = "see that its server is up and within its quota, and run again";
constexpr const char* no_answer = "the model gave no usable answer";

/// What follows the model's URL.
std::string upstream_path(const LiveModel& model, const ModelApi& api, bool stream) {
  if (api.id != "gemini") {
    return std::string(api.route.substr(std::strlen("/v1")));
  }
  // Google lists its models as "models/NAME" and "tunedModels/NAME".
  const bool whole = model.model.starts_with("models/") || model.model.starts_with("tunedModels/");
  return fmt::format("/{}{}:{}", whole ? "" : "models/", model.model,
                     stream ? "streamGenerateContent?alt=sse" : "generateContent");
}

std::pair<std::string, std::string> key_header(const ModelApi& api, const std::string& key) {
  if (api.id == "gemini") {
    return {"x-goog-api-key", key};
  }
  if (api.id == "anthropic-messages") {
    return {"x-api-key", key};
  }
  return {"Authorization", "Bearer " + key};
}

httplib::Request upstream_request(const LiveModel& model, const ModelApi& api,
                                  const ModelRequest& decoded, const httplib::Request& original) {
  json::object body = parse_json(original.body).as_object();
  if (api.id == "gemini") {
    body.erase("model");
  } else {
    body["model"] = model.model;
  }
  if (api.id == "openai-chat" && decoded.stream && !decoded.stream_usage) {
    body["stream_options"] = json::object{{"include_usage", true}};
  }
  httplib::Request request;
  request.method = "POST";
  request.path = split_url(model.url).value().path + upstream_path(model, api, decoded.stream);
  request.body = dump(body);
  request.set_header("Content-Type", "application/json");
  request.set_header("User-Agent", "wfcore/" WFCORE_VERSION);
  for (const char* name : {"anthropic-version", "anthropic-beta", "OpenAI-Beta"}) {
    if (original.has_header(name)) {
      request.set_header(name, original.get_header_value(name));
    }
  }
  if (!model.key.empty()) {
    request.headers.insert(key_header(api, model.key));
  }
  return request;
}

/// The chunk that we asked for. A harness that did not may expect a choice in every chunk.
bool is_only_usage(const std::string& data) {
  const json::value chunk = try_parse_json(data).value_or(json::value());
  return field(chunk, "usage").is_object() && array_at(chunk, "choices").empty();
}

/// Google answers 400 to a wrong key too, and to an account that may not use the API.
int meant_status(int status, const json::value& body) {
  const json::value& error = field(body, "error");
  const bool wrong_key = std::ranges::any_of(array_at(error, "details"), [](const auto& detail) {
    return text_at(detail, "reason").starts_with("API_KEY_");
  });
  return status == 400 && (wrong_key || text_at(error, "status") == "FAILED_PRECONDITION") ? 403
                                                                                           : status;
}

/// Whether the fault lies in the request, and so with the harness.
bool blames_request(int status) {
  return status == 400 || status == 413 || status == 422;
}

std::string fix_for(int status) {
  if (status == 401 || status == 403) {
    return "put a key that may use this model in the variable that key_env names";
  }
  return is_transient(status) || status == 402
             ? try_later
             : "correct the model's url, which usually ends in /v1, its model or its apis";
}

} // namespace

LiveEndpoint::LiveEndpoint(Script script, LiveModel model)
    : model_(std::move(model)), conversation_(std::move(script), model_.max_turns) {}

void LiveEndpoint::close() {
  const std::lock_guard lock(mutex());
  closed_ = true;
  for (const auto& weak : calls_) {
    if (const auto call = weak.lock()) {
      call->cancel();
    }
  }
}

void LiveEndpoint::note_unreadable(const ModelFailure& failure) {
  conversation_.note_unreadable(failure);
}

void LiveEndpoint::answer(const ModelApi& api, const ModelRequest& decoded,
                          const httplib::Request& request, httplib::Response& response) {
  std::unique_lock lock(mutex());
  if (closed_ || current().live->outage) {
    return send_failure(api, {502, no_answer}, response);
  }
  if (!has(model_.apis, api.id)) {
    const ModelFailure failure{400, fmt::format("model {} speaks {}, and this request is in {}",
                                                model_.name, join(model_.apis), api.id)};
    note_unreadable(failure);
    return send_failure(api, failure, response);
  }
  Exchange exchange{api, decoded, conversation_.begin(api, decoded)};
  announce();
  if (exchange.turn.instead) {
    return send_reply(api, decoded, *exchange.turn.instead, response);
  }
  exchange.call = std::make_shared<UpstreamCall>(split_url(model_.url).value().origin,
                                                 upstream_request(model_, api, decoded, request));
  calls_.push_back(exchange.call);
  lock.unlock();

  if (const auto head = exchange.call->head(); head.status != 200 || !head.streams) {
    return relay_whole(exchange, response);
  }
  response.set_chunked_content_provider(
      "text/event-stream", [this, exchange](std::size_t /*offset*/, httplib::DataSink& sink) {
        return relay_events(exchange, sink);
      });
}

void LiveEndpoint::relay_whole(const Exchange& exchange, httplib::Response& response) {
  std::string body;
  for (std::string piece; !(piece = exchange.call->read()).empty();) {
    body += piece;
  }
  const UpstreamCall::Head head = exchange.call->head();
  const std::string attempts =
      head.attempts > 1 ? fmt::format(" in {} attempts", head.attempts) : "";
  const auto parsed = try_parse_json(without_key(body, model_.key));
  if (const std::string trouble = exchange.call->trouble(); head.status == 0 || !trouble.empty()) {
    note_outage(exchange, {fmt::format("gave no answer{}: {}", attempts, trouble),
                           contains(trouble, "TLS")
                               ? "correct its url, or name its authority's file in SSL_CERT_FILE"
                               : try_later});
  } else if (head.status != 200) {
    const std::string message = quoted(parsed ? error_message(*parsed) : body);
    const int meant = meant_status(head.status, parsed.value_or(json::value()));
    if (blames_request(meant)) {
      const std::lock_guard lock(mutex());
      conversation_.refused(exchange.turn, exchange.api, exchange.request, {head.status, message});
      return send_failure(exchange.api, {head.status, message}, response);
    }
    note_outage(exchange,
                {fmt::format("answered {}{}: {}", head.status, attempts, excerpt(message)),
                 fix_for(meant)});
  } else if (!parsed) {
    note_outage(exchange, {fmt::format("answered with no JSON: \"{}\"", excerpt(quoted(body))),
                           fix_for(head.status)});
  } else if (const Reading reading = read_plain_reply(exchange.api, *parsed);
             note_reading(exchange, reading)) {
    // Some servers do not stream even when asked to.
    return exchange.request.stream
               ? send_reply(exchange.api, exchange.request, reading.reply, response)
               : response.set_content(without_key(body, model_.key), "application/json");
  }
  send_failure(exchange.api, {502, no_answer}, response);
}

bool LiveEndpoint::relay_events(const Exchange& exchange, httplib::DataSink& sink) {
  const bool hides_usage = exchange.api.id == "openai-chat" && !exchange.request.stream_usage;
  StreamReader reader(exchange.api);
  std::string buffer;
  std::string last_event;
  for (bool more = true; more && !reader.ended();) {
    const std::string piece = exchange.call->read();
    more = !piece.empty();
    buffer += more ? piece : "\n\n";
    // Whole events only, so that a key that lies across two pieces is still found.
    for (auto taken = take_event(buffer); taken && !reader.ended(); taken = take_event(buffer)) {
      const std::string event = without_key(*taken, model_.key);
      const std::string data = event_data(event);
      reader.add(data);
      if (reader.ended()) {
        last_event = event;
      } else if (more && !(hides_usage && is_only_usage(data)) &&
                 !sink.write(event.data(), event.size())) {
        return false;
      }
    }
  }
  // The last event lets the harness ask again, so the transcript must be complete before it goes.
  if (!note_reading(exchange, reader.reading())) {
    return false;
  }
  if (!last_event.empty()) {
    sink.write(last_event.data(), last_event.size());
  }
  sink.done();
  return true;
}

bool LiveEndpoint::note_reading(const Exchange& exchange, const Reading& reading) {
  if (reading.error || !reading.whole) {
    note_outage(exchange,
                {reading.error ? "failed in mid-answer: " + excerpt(quoted(*reading.error))
                               : "broke off in mid-answer",
                 try_later});
    return false;
  }
  const std::lock_guard lock(mutex());
  if (!closed_) {
    conversation_.answered(exchange.turn, exchange.request, reading);
    announce();
  }
  return !current().live->outage;
}

void LiveEndpoint::note_outage(const Exchange& exchange, Outage outage) {
  const std::lock_guard lock(mutex());
  if (!closed_) { // Otherwise it is our own cancelling.
    conversation_.lost(exchange.turn, std::move(outage));
    announce();
  }
}

std::string LiveEndpoint::quoted(const std::string& error) const {
  constexpr std::size_t most_bytes = 4096;
  return without_key_parts(error.substr(0, most_bytes), model_.key);
}

} // namespace wfcore
