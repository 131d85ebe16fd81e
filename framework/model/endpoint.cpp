#include "model/endpoint.hpp"

#include "support/error.hpp"

#include <sys/eventfd.h>

namespace wfcore {
namespace {

constexpr std::size_t bytes_per_token = 4;

void count_tokens(const httplib::Request& request, httplib::Response& response) {
  send_json(response, 200, {{"input_tokens", request.body.size() / bytes_per_token + 1}});
}

void count_gemini_tokens(const httplib::Request& request, httplib::Response& response) {
  send_json(response, 200, {{"totalTokens", request.body.size() / bytes_per_token + 1}});
}

void list_models(const httplib::Request& /*request*/, httplib::Response& response) {
  const json::object model{{"id", "scripted"}, {"object", "model"},   {"type", "model"},
                           {"created", 0},     {"owned_by", "local"}, {"display_name", "scripted"}};
  json::array models;
  models.push_back(model);
  send_json(response, 200, {{"object", "list"}, {"data", models}, {"has_more", false}});
}

} // namespace

ModelEndpoint::ModelEndpoint(HttpServer& server)
    : finished_(checked(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "eventfd")) {
  for (const ModelApi& api : model_apis()) {
    server.Post(std::string(api.route),
                [this, &api](const httplib::Request& request, httplib::Response& response) {
                  post(api, request, response);
                });
  }
  server.Post("/v1/messages/count_tokens", count_tokens);
  server.Post("/v1(?:beta|alpha)?/models/[^:]+:countTokens", count_gemini_tokens);
  server.Get("/v1/models", list_models);
}

void ModelEndpoint::post(const ModelApi& api, const httplib::Request& request,
                         httplib::Response& response) {
  ModelRequest decoded;
  try {
    decoded = api.decode(parse_json(request.body));
    if (api.decode_target != nullptr) {
      api.decode_target(request.path, request.get_param_value("alt"), decoded);
    }
  } catch (const Error& error) {
    const std::lock_guard lock(mutex_);
    const ModelFailure failure{400, error.what()};
    note_unreadable(failure);
    return send_failure(api, failure, response);
  }
  answer(api, decoded, request, response);
}

void ModelEndpoint::send_reply(const ModelApi& api, const ModelRequest& request,
                               const ModelReply& reply, httplib::Response& response) {
  if (request.stream) {
    response.set_content(api.encode_events(request, reply), "text/event-stream");
  } else {
    send_json(response, 200, api.encode(request, reply));
  }
}

void ModelEndpoint::send_failure(const ModelApi& api, const ModelFailure& failure,
                                 httplib::Response& response) {
  send_json(response, failure.status, api.encode_error(failure.status, failure.message));
}

void ModelEndpoint::announce() {
  if (current().finished() || current().lost()) {
    ::eventfd_write(finished_.get(), 1);
  } else {
    eventfd_t drained = 0;
    ::eventfd_read(finished_.get(), &drained);
  }
}

Transcript ModelEndpoint::transcript() const {
  const std::lock_guard lock(mutex_);
  return current();
}

Clock::time_point ModelEndpoint::finished_at() const {
  const std::lock_guard lock(mutex_);
  return current().finished_at;
}

bool ModelEndpoint::lost() const {
  const std::lock_guard lock(mutex_);
  return current().lost();
}

void ScriptedEndpoint::answer(const ModelApi& api, const ModelRequest& decoded,
                              const httplib::Request& /*request*/, httplib::Response& response) {
  const std::lock_guard lock(mutex());
  const auto said = model_.answer(api, decoded);
  if (const auto* failure = std::get_if<ModelFailure>(&said)) {
    return send_failure(api, *failure, response);
  }
  announce();
  send_reply(api, decoded, std::get<ModelReply>(said), response);
}

} // namespace wfcore
