#include "endpoints/model/routes.hpp"

#include "base/error.hpp"
#include "base/json_shape.hpp"

#include <ctime>

namespace wfcore {
namespace {

/// Each API's route for counting tokens answers with its own members.
httplib::Server::Handler token_counter(const char* key, json::object others = {}) {
  return [key, others = std::move(others)](const httplib::Request& request,
                                           httplib::Response& response) {
    json::object answer = others;
    answer[key] = request.body.size() / estimated_bytes_per_token + 1;
    send_json(response, 200, answer);
  };
}

void list_model(const std::string& name, httplib::Response& response) {
  const json::object model{{"id", name},   {"object", "model"},   {"type", "model"},
                           {"created", 0}, {"owned_by", "local"}, {"display_name", name}};
  json::array models;
  models.push_back(model);
  send_json(response, 200, {{"object", "list"}, {"data", models}, {"has_more", false}});
}

/// Two APIs carry a call's arguments as JSON inside a string, whose values the server cannot count.
void check_argument_values(const ModelRequest& request) {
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
}

} // namespace

ModelRoutes::ModelRoutes(HttpServer& server) {
  for (const ModelApi& api : model_apis()) {
    server.Post(std::string(api.route),
                [this, &api](const httplib::Request& request, httplib::Response& response) {
                  post(api, request, response);
                });
  }
  server.Post("/v1/messages/count_tokens", token_counter("input_tokens"));
  server.Post("/v1/responses/input_tokens",
              token_counter("input_tokens", {{"object", "response.input_tokens"}}));
  server.Post("/v1(?:beta|alpha)?/models/[^:]+:countTokens", token_counter("totalTokens"));
  server.Post("/v1/conversations",
              [this](const httplib::Request& request, httplib::Response& response) {
                const json::value body = try_parse_json(request.body).value_or(nullptr);
                send_json(response, 200,
                          {{"id", store_.create_conversation(array_at(body, "items"))},
                           {"object", "conversation"},
                           {"created_at", std::time(nullptr)},
                           {"metadata", object_at(body, "metadata")}});
              });
  server.Get("/v1/models",
             [this](const httplib::Request& /*request*/, httplib::Response& response) {
               const std::lock_guard lock(mutex_);
               list_model(model_name_, response);
             });
}

void ModelRoutes::set_model_name(std::string name) {
  const std::lock_guard lock(mutex_);
  model_name_ = std::move(name);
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
    const auto position = turns_.size() > 1 && !turn.prompt.empty()
                              ? prompt_position(request, turn.prompt)
                              : std::nullopt;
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

ModelRequest ModelRoutes::read_request(const ModelApi& api, const httplib::Request& request,
                                       std::optional<httplib::Request>& for_upstream) {
  static std::mutex one_at_a_time; // so that only one request is ever past the limits
  const std::lock_guard lock(one_at_a_time);
  json::value body = parse_json(request.body);
  const bool stores = api.stores_responses && body.is_object();
  if (stores) {
    store_.expand(body.get_object());
  }
  ModelRequest decoded = api.decode(body);
  check_argument_values(decoded);
  if (api.decode_target != nullptr) {
    api.decode_target(request.path, request.get_param_value("alt"), decoded);
  }
  if (stores && !decoded.by_compact_route) {
    decoded.keep_answer = store_.keeper_for(body.get_object());
  }
  if (stores && ResponseStore::uses_own_conversation(body)) {
    body.get_object().erase("conversation");
    for_upstream.emplace(request).body = dump(body);
  }
  return decoded;
}

void ModelRoutes::post(const ModelApi& api, const httplib::Request& request,
                       httplib::Response& response) {
  ModelRequest decoded;
  std::optional<std::string> unreadable;
  std::optional<httplib::Request> for_upstream;
  try {
    decoded = read_request(api, request, for_upstream);
  } catch (const Error& error) {
    unreadable = error.what();
  }
  if (answerer_) {
    return answerer_(api, decoded, unreadable, request, response);
  }
  const std::shared_ptr<ModelEndpoint> endpoint = endpoint_for(decoded);
  if (!endpoint) {
    send_json(response, 503, api.encode_error({503, "No turn has begun."}));
  } else if (unreadable) {
    endpoint->refuse_unreadable(api, *unreadable, response);
  } else {
    endpoint->answer(api, decoded, for_upstream ? *for_upstream : request, response);
  }
}

} // namespace wfcore
