#include "episode/dialogue.hpp"

#include "base/text.hpp"
#include "judge/judge.hpp"
#include "worker/worker_side.hpp"

namespace wfcore {

std::optional<std::string> Dialogue::take(TurnPlan plan) {
  if (!sent_.empty()) {
    send_event({{"stage", "harness"}}); // Each turn has the whole timeout.
  }
  const std::vector<TaskMessage> given = plan.context.around(plan.prompt);
  said_.insert(said_.end(), given.begin(), given.end());
  sent_.push_back(said_.size() > 1 || !plan.context.empty() ? said_ : std::vector<TaskMessage>());
  plan.needs_instructions = true;
  plan.is_only_conversation = true;
  plan.model.model_name = job_.model_name;
  plan.model.expects_own_tools = true;

  const auto transcript = harness_.ended_well(harness_.take_turn(conversation_, plan));
  if (!transcript) {
    return std::nullopt;
  }
  live_turns_ += transcript->live ? transcript->live->turns : 0;
  return said_
      .emplace_back(TaskMessage{TaskMessage::Speaker::assistant, transcript->messages.back().text})
      .text;
}

bool Dialogue::play_history() {
  const std::vector<TaskMessage>& history = job_.task.context.history;
  for (std::size_t index = 0; index + 1 < history.size(); index += 2) {
    if (!take({.prompt = history[index].text,
               .model = {.answer = history[index + 1].text},
               .keeps_program = true,
               .context = {.attachments = history[index].attachments},
               .is_scripted = true})) {
      return false;
    }
  }
  return true;
}

ModelPlan Dialogue::next_part_of_script() {
  ModelPlan plan{.fault = next_step_ == 0 ? job_.fault : ModelFault(), .proves_commands = true};
  const std::vector<Step>& steps = job_.steps;
  for (; next_step_ < steps.size() && steps[next_step_].kind != Step::Kind::say; ++next_step_) {
    plan.steps.push_back(steps[next_step_]);
  }
  const std::string& answer = next_step_ < steps.size() ? steps[next_step_].text : job_.answer;
  if (!trim(answer).empty()) { // Harnesses take an empty answer for an outage.
    plan.answer = answer;
  }
  ++next_step_;
  return plan;
}

bool Dialogue::model_can_go_on() const {
  return job_.live ? live_turns_ < job_.live->max_turns : next_step_ <= job_.steps.size();
}

std::optional<Error> Dialogue::run(EnvironmentSession& environment) {
  const Constraints& abilities = job_.harness.constraints;
  const std::optional<std::string>& opening = environment.opening();
  TurnPlan plan{.prompt = job_.task.prompt,
                .keeps_program = opening.has_value(),
                .context = job_.task.context};
  if (opening && !opening->empty()) {
    plan.prompt += (plan.prompt.empty() ? "" : "\n\n") + *opening;
  }
  if (trim(plan.prompt).empty()) {
    throw PluginError(Error::broken(fmt::format("{} gave task {} no prompt", job_.environment.name,
                                                job_.task.id)),
                      environment.manifest());
  }
  is_cut_short_ = true;
  if (!abilities.has_feature("messages")) {
    if (!play_history()) {
      return std::nullopt;
    }
    plan.context.history.clear();
  }
  for (;;) {
    plan.model = next_part_of_script();
    is_cut_short_ = opening.has_value();
    const std::optional<std::string> answer = take(plan);
    if (!answer || !opening) {
      return std::nullopt;
    }
    const std::optional<std::string> prompt = environment.follow_up(*answer);
    if (!prompt || !model_can_go_on()) {
      is_cut_short_ = false;
      return std::nullopt;
    }
    if (!abilities.has_feature("resume")) {
      return Error::broken(
          fmt::format("{} answers the model on task {}, and {} cannot go on with a conversation",
                      job_.environment.name, job_.task.id, job_.harness.name),
          "use a harness with the feature 'resume'");
    }
    plan.prompt = *prompt;
    plan.context = {};
  }
}

Observations Dialogue::observed() const {
  std::vector<Observations> earlier;
  for (std::size_t turn = 0;; ++turn) {
    Observations seen = harness_.observed(turn);
    const bool is_last = turn + 1 >= sent_.size();
    seen.messages = sent_.empty() ? std::vector<TaskMessage>() : sent_[turn];
    seen.earlier_turns = std::move(earlier);
    if (is_last || !turn_held(seen)) {
      seen.is_cut_short = is_cut_short_ || !is_last;
      return seen;
    }
    earlier = std::exchange(seen.earlier_turns, {});
    seen.messages.clear();
    earlier.push_back(std::move(seen));
  }
}

} // namespace wfcore
