#pragma once

#include "endpoints/model/codecs/api.hpp"
#include "endpoints/model/transcript.hpp"

#include <span>
#include <variant>

namespace wfcore {

/// One step of a script. Without `worded`, it is the MCP call of the intent's tool, whose name is
/// known only once the harness shows it.
struct Move {
  std::optional<ModelReply> worded{};
  std::optional<Intent> intent{};
  std::string sought{};   ///< The offered tool that it asks the harness's tool search for.
  bool with_last = false; ///< It is made in the same reply as the move before it.
};

struct Script {
  std::string prompt;
  Toolset toolset;
  std::optional<Naming> naming{};
  std::vector<Move> moves{};
  ModelReply ending{"Done."};
  std::size_t endings = 1; ///< How often the harness wants to hear it.
  ModelFault fault{};

  ToolName declared_name(const std::string& tool) const;
  bool calls_own_tool() const;
  /// If so, a request without tools is no part of the conversation.
  bool needs_tools() const;
};

/// Until the first turn is given, keeps the request that looks most like the conversation's start.
/// `best_rank` starts at -1. Returns whether it kept this one.
bool open_transcript(Transcript& transcript, int& best_rank, const Script& script,
                     const ModelApi& api, const ModelRequest& request, bool has_prompt);

/// Plays a script through a harness, a reply at a time.  It finds its place from each request's own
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
  std::size_t turns_in(std::span<const Message> history) const;
  void note_answers(std::span<const Message> history);
  void note_findings(const ModelRequest& request);
  std::optional<ToolName> name_for(const std::string& tool) const;
  std::optional<ModelReply> word(const Move& move);
  std::optional<ModelReply> next_moves(const ModelApi& api);
  ModelReply next_turn(const ModelApi& api);

  Script script_;
  Transcript transcript_;
  int opening_rank_ = -1;
  std::vector<ModelReply> turns_;
  std::size_t repeats_ = 0;
  std::size_t next_move_ = 0;
  std::size_t last_turn_start_ = 0; ///< In transcript_.calls.
  std::size_t endings_ = 0;
};

} // namespace wfcore
