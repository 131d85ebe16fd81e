#pragma once

#include "endpoints/model/endpoint.hpp"

namespace wfcore {

/// Serves every model API that wfcore speaks, and hands each request to the endpoint of its turn:
/// the one whose prompt comes last in the request's history, or else the newest.
class ModelRoutes {
public:
  explicit ModelRoutes(HttpServer& server);

  /// `on_request`, if there is one, is called before each answer and may hold it back.
  void add(std::string prompt, std::shared_ptr<ModelEndpoint> endpoint,
           std::function<void()> on_request = {});

private:
  struct Turn {
    std::string prompt;
    std::shared_ptr<ModelEndpoint> endpoint;
    std::function<void()> on_request;
  };

  std::shared_ptr<ModelEndpoint> endpoint_for(const ModelRequest& request);
  void post(const ModelApi& api, const httplib::Request& request, httplib::Response& response);

  std::mutex mutex_;
  std::vector<Turn> turns_;
};

} // namespace wfcore
