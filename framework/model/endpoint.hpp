#pragma once

#include "http/server.hpp"
#include "model/script.hpp"

namespace wfcore {

/// Serves a scripted model in every API that wfcore speaks.
class ModelEndpoint {
public:
  ModelEndpoint(HttpServer& server, Script script);

  Transcript transcript() const;
  /// When the model gave its last turn; `never` until then.
  Clock::time_point finished_at() const;
  /// Readable from then on.
  int finished_fd() const { return finished_.get(); }

private:
  void post(const ModelApi& api, const httplib::Request& request, httplib::Response& response);

  mutable std::mutex mutex_;
  ScriptedModel model_;
  Fd finished_;
};

} // namespace wfcore
