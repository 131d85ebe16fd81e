#pragma once

#include "model/api.hpp"
#include "model/transcript.hpp"

#include <variant>

namespace wfcore {

/// Makes the model answer with an HTTP error.
struct ModelFault {
  int status = 0;        ///< Zero for none.
  std::size_t after = 0; ///< Good turns before the first error.
  std::size_t times = 0; ///< Zero for ever.
};

/// One turn of a script. Without `worded`, it is the MCP call of the intent's tool, whose name is
/// known only once the harness shows it.
struct Move {
  std::optional<ModelReply> worded{};
  std::optional<Intent> intent{};
};

struct Script {
  std::string prompt;
  Toolset toolset;
  std::optional<Naming> naming{};
  std::vector<Move> moves{};
  ModelReply ending{"Done."};
  ModelFault fault{};
};

/// Until the first turn is given, keeps the request that looks most like the conversation's start.
/// `best_rank` starts at -1. Returns whether it kept this one.
bool open_transcript(Transcript& transcript, int& best_rank, const Script& script,
                     const ModelApi& api, const ModelRequest& request, bool has_prompt);

/// Plays a script through a harness, one move a turn. It finds its place from each request's own
/// history, so a retry gets the same turn again and a side request moves nothing.
class ScriptedModel {
public:
  explicit ScriptedModel(Script script) : script_(std::move(script)) {}

  std::variant<ModelReply, ModelFailure> answer(const ModelApi& api, const ModelRequest& request);
  /// Records a request that could not be read.
  void note_unreadable(const ModelFailure& failure);

  const Transcript& transcript() const { return transcript_; }

private:
  std::optional<ModelFailure> injected_failure();
  std::size_t turns_in(const ModelRequest& request) const;
  void note_answers(const ModelRequest& request);
  std::optional<ToolName> name_for(const std::string& tool) const;
  std::optional<ModelReply> word(const Move& move);
  ModelReply next_turn(const ModelApi& api);

  Script script_;
  Transcript transcript_;
  int opening_rank_ = -1;
  std::vector<ModelReply> turns_;
  std::size_t repeats_ = 0;
  std::size_t failures_ = 0;
};

} // namespace wfcore
