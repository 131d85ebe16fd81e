#pragma once

#include "endpoints/model/endpoint.hpp"
#include "endpoints/model/gateway/gateway_conversation.hpp"

namespace wfcore {

/// Sends each of the harness's requests through the user's gateway, and is the model behind it.
///
/// The gateway's upstream requests are told apart by their prompts, so requests with the same
/// prompt take turns. Only if that takes too long, or a cache answers, is the prompt given a mark.
class GatewayEndpoint final : public ModelEndpoint {
public:
  /// `dial` connects to the dispatcher, and throws std::system_error.
  GatewayEndpoint(Script script, Gateway gateway, std::function<Fd()> dial);

  void close() override { closed_ = true; }
  bool admit_call(const std::string& tool, const json::value& arguments,
                  const json::value& schema) override;
  std::optional<GatewayRecord> gateway_record() const override;

private:
  const Transcript& current() const override { return conversation_.transcript(); }
  bool is_hopeless() const override { return conversation_.stopped(); }
  void note_unreadable(const ModelFailure& failure) override;
  void answer(const ModelApi& api, const ModelRequest& decoded, const httplib::Request& request,
              httplib::Response& response) override;

  bool cancelled() const;
  /// Returns whether to ask again, after a pause that it adds to `waited`.
  bool outwait(const GatewayAnswer& answer, int attempt, Milliseconds& waited) const;
  /// Waits until the request may enter the gateway, and may mark it. Nothing if it is cancelled.
  std::optional<DispatcherLine> take_turn(Passage& passage, http::Request& request);
  void cross(Passage& passage, DispatcherLine& line, const http::Request& request);

  Gateway gateway_;
  std::function<Fd()> dial_;
  GatewayConversation conversation_;
  std::string mark_;
  std::atomic<bool> marks_ = false; ///< From now on, every request gets the mark.
  std::atomic<Milliseconds::rep> waited_ms_ = 0;
  std::atomic<bool> closed_ = false;
};

} // namespace wfcore
