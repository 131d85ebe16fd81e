#pragma once

#include "domain/gateway.hpp"
#include "endpoints/model/gateway/passage.hpp"
#include "endpoints/model/script.hpp"
#include "judge/gateway/gateway_losses.hpp"
#include "judge/gateway/gateway_seam.hpp"

namespace wfcore {

/// A scripted conversation behind a gateway. The script answers the harness's own request, so the
/// transcript is what it would be without a gateway. Each reply is then worded for the request that
/// the gateway made, and every difference between the two sides is the gateway's.
class GatewayConversation {
public:
  GatewayConversation(Script script, const Gateway& gateway);

  /// The model's answer to a request that the gateway made for this passage.
  UpstreamAnswer answer(Passage& passage, UpstreamRequest asked);

  enum class Next {
    pass_on,   ///< The harness gets the gateway's answer.
    ask_again, ///< The answer may have come from a cache, which a mark would get past.
    wait,      ///< The gateway's own rate limit, which other episodes may have used up.
    stop       ///< The gateway's fault has decided the episode.
  };
  /// Takes the gateway's answer.
  Next finish(Passage& passage);

  const std::string& prompt() const { return prompt_; }
  ScriptedModel& model() { return model_; }
  const Transcript& transcript() const { return model_.transcript(); }
  bool stopped() const { return record_.fault.has_value(); }
  GatewayRecord record() const;

private:
  bool matters(const Passage& passage) const;
  bool is_harness_breach(const Passage& passage, const RuleBreach& breach) const;
  bool harness_kept_signatures(const ModelRequest& request) const;
  void check_signatures(const Passage& passage, Passage::Attempt& attempt) const;
  UpstreamAnswer reply_to(Passage& passage, Passage::Attempt& attempt, const Crossing& crossing);
  void adopt_stray(Passage& passage) const;
  Next answered(const Passage& passage);
  GatewayFindings losses_in(const Passage& passage, const ModelReply& delivered) const;
  void remember_turn(const Passage& passage, const ModelReply& delivered);
  Next answered_unasked(const Passage& passage);
  Next failed(const Passage& passage);
  std::optional<GatewayFault> failure_of(const Passage& passage);
  Next stop(GatewayFault fault);

  const Gateway& gateway_;
  GatewayFaults faults_;
  std::string prompt_;
  bool needs_tools_;
  ScriptedModel model_;
  GatewayRecord record_;
  std::size_t failures_in_a_row_ = 0;
  bool over_ = false; ///< The harness has got the model's last turn.

  Strings given_signatures_;       ///< By the model, with its last reply in the conversation.
  ModelReply delivered_;           ///< That reply, as the harness got it.
  Strings call_marks_;             ///< The random part of each call id that the model gave.
  std::set<std::string> answered_; ///< The digests of the requests that got a reply.

  PassageLog log_;
};

} // namespace wfcore
