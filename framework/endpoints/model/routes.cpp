#include "endpoints/model/routes.hpp"

#include "base/error.hpp"
#include "base/json_shape.hpp"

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

/// Two APIs carry a call's arguments as JSON inside a string, whose values the server cannot count.
ModelRequest decode_bounded(const ModelApi& api, const std::string& body) {
  static std::mutex one_at_a_time; // so that only one request is ever past the limit
  const std::lock_guard lock(one_at_a_time);
  ModelRequest request = api.decode(parse_json(body));
  std::size_t values = 0;
  for (const Message& message : request.messages) {
    for (const ToolCall& call : message.calls) {
      values += shape_of(dump(call.arguments)).values;
    }
  }
  if (values > HttpServer::max_request_values) {
    throw Error::bad_input(fmt::format("a request's calls may have at most {} values",
                                       HttpServer::max_request_values));
  }
  return request;
}

} // namespace

ModelRoutes::ModelRoutes(HttpServer& server) {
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

void ModelRoutes::add(std::string prompt, std::shared_ptr<ModelEndpoint> endpoint,
                      std::function<void()> on_request) {
  const std::lock_guard lock(mutex_);
  turns_.push_back({std::move(prompt), std::move(endpoint), std::move(on_request)});
}

std::shared_ptr<ModelEndpoint> ModelRoutes::endpoint_for(const ModelRequest& request) {
  std::unique_lock lock(mutex_);
  if (turns_.empty()) {
    return nullptr;
  }
  const Turn* chosen = &turns_.back();
  std::size_t latest = 0;
  for (const Turn& turn : turns_) {
    const auto position = turns_.size() > 1 ? prompt_position(request, turn.prompt) : std::nullopt;
    if (position && *position >= latest) {
      chosen = &turn;
      latest = *position;
    }
  }
  auto endpoint = chosen->endpoint;
  const auto on_request = chosen->on_request;
  lock.unlock();
  if (on_request) {
    on_request();
  }
  return endpoint;
}

void ModelRoutes::post(const ModelApi& api, const httplib::Request& request,
                       httplib::Response& response) {
  ModelRequest decoded;
  std::optional<std::string> unreadable;
  try {
    decoded = decode_bounded(api, request.body);
    if (api.decode_target != nullptr) {
      api.decode_target(request.path, request.get_param_value("alt"), decoded);
    }
  } catch (const Error& error) {
    unreadable = error.what();
  }
  const std::shared_ptr<ModelEndpoint> endpoint = endpoint_for(decoded);
  if (!endpoint) {
    send_json(response, 503, api.encode_error({503, "No turn has begun."}));
  } else if (unreadable) {
    endpoint->refuse_unreadable(api, *unreadable, response);
  } else {
    endpoint->answer(api, decoded, request, response);
  }
}

} // namespace wfcore
