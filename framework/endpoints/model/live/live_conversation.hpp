#pragma once

#include "endpoints/model/codecs/reply_reader.hpp"
#include "endpoints/model/script.hpp"

namespace wfcore {

/// Tells the observer of a live model's answers, counts its tokens, and stops it at max_turns.
class LiveConversation {
public:
  /// The script's steps are not used: the model chooses its own.
  LiveConversation(const Script& script, std::size_t max_turns);

  /// One request, from its arrival to its answer.
  struct Turn {
    Observer::Pending pending;
    std::optional<ModelReply> instead{}; ///< Past the cap: the answer, with no model asked.
  };

  Turn begin(const ModelApi& api, const ModelRequest& request);
  void answered(const Turn& turn, const ModelRequest& request, const Reading& reading);
  /// The server refused the request itself, and the harness may do better with its next.
  void refused(const Turn& turn, const ModelApi& api, const ModelRequest& request,
               const ModelFailure& failure);
  /// The model gave no usable answer, so the episode has no verdict.
  void lost(const Turn& turn, Outage outage);
  void note_unreadable(const ModelFailure& failure) { observer_.unreadable(failure); }

  const Transcript& transcript() const { return observer_.transcript(); }

private:
  LiveRecord& live() { return *observer_.transcript().live; }
  std::vector<IssuedCall> calls_of(const Turn& turn, const ModelRequest& request,
                                   const ModelReply& reply) const;

  Observer observer_;
  ModelReply ending_;
  std::size_t max_turns_;
};

} // namespace wfcore
