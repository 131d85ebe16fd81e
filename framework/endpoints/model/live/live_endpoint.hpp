#pragma once

#include "endpoints/model/endpoint.hpp"
#include "endpoints/model/live/live_conversation.hpp"
#include "endpoints/model/live/upstream_call.hpp"

namespace wfcore {

/// Passes each request on to a live model with the real key, and watches what comes back.
class LiveEndpoint final : public ModelEndpoint {
public:
  LiveEndpoint(const Script& script, LiveModel model);

  void close() override;

private:
  struct Exchange;
  class StreamRelay;

  const Transcript& current() const override { return conversation_.transcript(); }
  void note_unreadable(const ModelFailure& failure) override;
  void answer(const ModelApi& api, const ModelRequest& decoded, const httplib::Request& request,
              httplib::Response& response) override;

  /// Sends the request, and answers the harness unless it returns a failure.
  std::optional<UpstreamFailure> relay(const std::shared_ptr<Exchange>& exchange,
                                       httplib::Response& response);
  std::optional<UpstreamFailure> relay_plain(const Exchange& exchange, httplib::Response& response);
  bool finish_stream(const Exchange& exchange, StreamRelay& stream, httplib::DataSink& sink);

  /// Returns false if the answer is none that a harness should see.
  bool note_answer(const Exchange& exchange, const Reading& reading);
  /// Returns whether the harness should get the server's own error, and may then ask again.
  bool note_failure(const Exchange& exchange, const UpstreamFailure& failure,
                    bool harness_may_retry = false);

  LiveModel model_;
  LiveConversation conversation_;
  std::vector<std::weak_ptr<Exchange>> exchanges_;
  /// An error late in a stream. It becomes an outage unless the harness asks again.
  std::optional<std::pair<LiveConversation::Turn, Outage>> late_error_;
  bool closed_ = false;
};

} // namespace wfcore
