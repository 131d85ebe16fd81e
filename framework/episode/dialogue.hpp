#pragma once

#include "episode/environment_session.hpp"
#include "episode/harness_session.hpp"

namespace wfcore {

/// The turns of one episode, of which most have one. A task's earlier turns come first, with a
/// scripted model that gives their answers, unless the harness takes them as messages. An
/// environment may then follow each answer up with another prompt.
class Dialogue {
public:
  /// Both must outlive it.
  Dialogue(const EpisodeJob& job, HarnessSession& harness) : job_(job), harness_(harness) {}

  /// Stops after a turn that does not end well. Returns why, if the harness cannot go on by design.
  std::optional<Error> run(EnvironmentSession& environment);

  /// For after the harness has closed: the first turn that broke, or else the last, with those
  /// before it.
  Observations observed() const;

private:
  /// The model's answer. Nothing if the turn did not end well.
  std::optional<std::string> take(TurnPlan plan);
  bool play_history();
  /// The steps up to the next `say`, and the text that ends the turn.
  ModelPlan next_part_of_script();
  bool model_can_go_on() const;

  const EpisodeJob& job_;
  HarnessSession& harness_;
  Conversation conversation_;
  std::vector<TaskMessage> said_;              ///< By both sides, so far.
  std::vector<std::vector<TaskMessage>> sent_; ///< What each turn must send the model.
  std::size_t next_step_ = 0;                  ///< Past the end once the script is used up.
  std::size_t live_turns_ = 0;
  bool is_cut_short_ = false;
};

} // namespace wfcore
