#include "model/endpoint.hpp"

#include "support/error.hpp"

#include <sys/eventfd.h>

namespace wfcore {
namespace {

constexpr std::size_t bytes_per_token = 4;

void count_tokens(const httplib::Request& request, httplib::Response& response) {
  send_json(response, 200, {{"input_tokens", request.body.size() / bytes_per_token + 1}});
}

void list_models(const httplib::Request& /*request*/, httplib::Response& response) {
  const json::object model{{"id", "scripted"}, {"object", "model"},   {"type", "model"},
                           {"created", 0},     {"owned_by", "local"}, {"display_name", "scripted"}};
  json::array models;
  models.push_back(model);
  send_json(response, 200, {{"object", "list"}, {"data", models}, {"has_more", false}});
}

} // namespace

ModelEndpoint::ModelEndpoint(HttpServer& server, Script script)
    : model_(std::move(script)), finished_(checked(::eventfd(0, EFD_CLOEXEC), "eventfd")) {
  for (const ModelApi& api : model_apis()) {
    server.Post(std::string(api.route),
                [this, &api](const httplib::Request& request, httplib::Response& response) {
                  post(api, request, response);
                });
  }
  server.Post("/v1/messages/count_tokens", count_tokens);
  server.Get("/v1/models", list_models);
}

void ModelEndpoint::post(const ModelApi& api, const httplib::Request& request,
                         httplib::Response& response) {
  ModelRequest decoded;
  try {
    decoded = api.decode(parse_json(request.body));
  } catch (const Error& error) {
    const std::lock_guard lock(mutex_);
    model_.note_unreadable({400, error.what()});
    return send_json(response, 400, api.encode_error(400, error.what()));
  }
  const std::lock_guard lock(mutex_);
  const auto answer = model_.answer(api, decoded);
  if (const auto* failure = std::get_if<ModelFailure>(&answer)) {
    return send_json(response, failure->status,
                     api.encode_error(failure->status, failure->message));
  }
  if (model_.transcript().finished()) {
    ::eventfd_write(finished_.get(), 1);
  }
  const auto& reply = std::get<ModelReply>(answer);
  if (decoded.stream) {
    response.set_content(api.encode_events(decoded, reply), "text/event-stream");
  } else {
    send_json(response, 200, api.encode(decoded, reply));
  }
}

Transcript ModelEndpoint::transcript() const {
  const std::lock_guard lock(mutex_);
  return model_.transcript();
}

Clock::time_point ModelEndpoint::finished_at() const {
  const std::lock_guard lock(mutex_);
  return model_.transcript().finished_at;
}

} // namespace wfcore
