#pragma once

#include "endpoints/model/script.hpp"

namespace wfcore {

/// Follows what a harness and a live model say to each other, and writes the transcript that a
/// scripted model would have written.
class LiveConversation {
public:
  /// Only the script's prompt, tools and ending are used: the model makes its own moves.
  LiveConversation(Script script, std::size_t max_turns);

  /// One request, from its arrival to its answer.
  struct Turn {
    bool aside = false; ///< A title, a summary or a sub-agent's: no part of the conversation.
    Clock::time_point began{};
    std::optional<ModelReply> instead{}; ///< Past the cap: the answer, with no model asked.
  };

  Turn begin(const ModelApi& api, const ModelRequest& request);
  void answered(const Turn& turn, const ModelRequest& request, const Reading& reading);
  /// The server refused the request itself, and the harness may do better with its next.
  void refused(const Turn& turn, const ModelApi& api, const ModelRequest& request,
               const ModelFailure& failure);
  /// The model gave no usable answer, so the episode has no verdict.
  void lost(const Turn& turn, Outage outage);
  void note_unreadable(const ModelFailure& failure);

  const Transcript& transcript() const { return transcript_; }

private:
  bool continues(const ModelRequest& request, bool has_prompt) const;
  void note_opening(const ModelApi& api, const ModelRequest& request, bool has_prompt);
  void note_answers(const ModelRequest& request);
  void note_reply(const Turn& turn, const ModelRequest& request, const ModelReply& reply);

  Script script_;
  std::size_t max_turns_;
  bool needs_tools_;
  Transcript transcript_;
  int opening_rank_ = -1;
  std::size_t last_turn_start_ = 0;   ///< Where its calls begin in the transcript.
  std::size_t last_request_size_ = 0; ///< In messages.
};

} // namespace wfcore
