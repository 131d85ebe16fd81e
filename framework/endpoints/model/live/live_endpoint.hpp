#pragma once

#include "endpoints/model/endpoint.hpp"
#include "endpoints/model/live/live_conversation.hpp"
#include "endpoints/model/live/upstream_call.hpp"

namespace wfcore {

/// Passes each request on to a live model with the real key, and watches what comes back.
class LiveEndpoint final : public ModelEndpoint {
public:
  LiveEndpoint(Script script, LiveModel model);

  void close() override;

private:
  /// A request on its way.
  struct Exchange {
    const ModelApi& api;
    ModelRequest request;
    LiveConversation::Turn turn;
    std::shared_ptr<UpstreamCall> call{};
  };

  const Transcript& current() const override { return conversation_.transcript(); }
  void note_unreadable(const ModelFailure& failure) override;
  void answer(const ModelApi& api, const ModelRequest& decoded, const httplib::Request& request,
              httplib::Response& response) override;

  void relay_whole(const Exchange& exchange, httplib::Response& response);
  bool relay_events(const Exchange& exchange, httplib::DataSink& sink);
  /// Returns false if the answer is none that a harness should see.
  bool note_reading(const Exchange& exchange, const Reading& reading);
  void note_outage(const Exchange& exchange, Outage outage);
  std::string quoted(const std::string& error) const;

  LiveModel model_;
  LiveConversation conversation_;
  std::vector<std::weak_ptr<UpstreamCall>> calls_;
  bool closed_ = false;
};

} // namespace wfcore
