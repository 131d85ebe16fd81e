#include "model/script.hpp"

#include "support/random.hpp"

namespace wfcore {
namespace {

/// A harness that forgets its history would otherwise be given the same turn for ever.
constexpr std::size_t max_repeats = 3;

bool mentions(const Message& message, const std::string& call_id) {
  return message.call_id == call_id ||
         std::any_of(message.calls.begin(), message.calls.end(),
                     [&](const ToolCall& call) { return call.id == call_id; });
}

std::string failure_text(int status) {
  switch (status) {
  case 401:
    return "The API key is not valid.";
  case 402:
    return "The credit balance is too low.";
  case 429:
    return "The quota is used up.";
  default:
    return "The request failed.";
  }
}

} // namespace

std::variant<ModelReply, ModelFailure> ScriptedModel::answer(const ModelApi& api,
                                                             const ModelRequest& request) {
  ++transcript_.requests;
  const bool has_prompt = carries_prompt(request, script_.prompt);
  if (turns_.empty()) {
    open_transcript(transcript_, opening_rank_, script_, api, request, has_prompt);
  }
  std::optional<ModelFailure> failure = injected_failure();
  if (const auto problem = failure ? std::nullopt : names_problem(api, request.tools)) {
    failure = ModelFailure{400, *problem};
    if (turns_.empty()) {
      transcript_.refused_names = problem;
      return *failure;
    }
  }
  if (failure) {
    transcript_.failure = failure;
    return *failure;
  }

  const bool needs_tools = !script_.moves.empty() || !script_.toolset.tools.empty();
  const std::size_t position = turns_in(request);
  const bool in_conversation =
      (!request.tools.empty() || !needs_tools) && (position > 0 || has_prompt);
  if (in_conversation && position + 1 == turns_.size() && repeats_ < max_repeats) {
    ++repeats_;
    transcript_.failure.reset();
    return turns_.back();
  }
  if (!in_conversation || position != turns_.size() || transcript_.finished()) {
    ++transcript_.side_requests;
    return ModelReply{"OK"};
  }
  note_answers(request);
  repeats_ = 0;
  transcript_.failure.reset();
  transcript_.refused_names.reset();
  const ModelReply& reply = turns_.emplace_back(next_turn(api));
  transcript_.messages = request.messages;
  transcript_.messages.push_back({Role::assistant, reply.text, reply.calls});
  return reply;
}

void ScriptedModel::note_unreadable(const ModelFailure& failure) {
  ++transcript_.requests;
  transcript_.failure = failure;
}

bool open_transcript(Transcript& transcript, int& best_rank, const Script& script,
                     const ModelApi& api, const ModelRequest& request, bool has_prompt) {
  const int rank = (request.tools.empty() ? 0 : 2) + (has_prompt ? 1 : 0);
  const bool begins = has_prompt && !request.tools.empty();
  const bool keeps = rank > best_rank || begins;
  if (keeps) {
    best_rank = rank;
    transcript.api = api.id;
    transcript.opening = request;
    transcript.opened_at = Clock::now();
    transcript.prompt_arrived = has_prompt;
    transcript.shown = match_tools(script.toolset, request.tools, script.naming);
    transcript.messages = request.messages;
  }
  return keeps;
}

std::optional<ModelFailure> ScriptedModel::injected_failure() {
  const ModelFault& fault = script_.fault;
  if (fault.status == 0 || turns_.size() < fault.after || transcript_.finished() ||
      (fault.times != 0 && failures_ >= fault.times)) {
    return std::nullopt;
  }
  ++failures_;
  return ModelFailure{fault.status, failure_text(fault.status)};
}

/// How many of our turns the request's history holds: by call id, or by count if ids are rewritten.
std::size_t ScriptedModel::turns_in(const ModelRequest& request) const {
  const std::vector<Message>& messages = request.messages;
  for (std::size_t count = turns_.size(); count > 0; --count) {
    for (const ToolCall& call : turns_[count - 1].calls) {
      if (std::any_of(messages.begin(), messages.end(),
                      [&](const Message& message) { return mentions(message, call.id); })) {
        return count;
      }
    }
  }
  const auto with_calls =
      std::count_if(messages.begin(), messages.end(),
                    [](const Message& message) { return !message.calls.empty(); });
  return turns_.empty() ? 0 : static_cast<std::size_t>(with_calls);
}

void ScriptedModel::note_answers(const ModelRequest& request) {
  if (turns_.empty()) {
    return;
  }
  const std::vector<Message>& messages = request.messages;
  const auto last_turn =
      std::find_if(messages.rbegin(), messages.rend(),
                   [](const Message& message) { return !message.calls.empty(); });
  const std::size_t count = turns_.back().calls.size();
  for (std::size_t index = 0; index < count; ++index) {
    IssuedCall& issued = transcript_.calls[transcript_.calls.size() - count + index];
    const bool echoed = last_turn != messages.rend() && last_turn->calls.size() == count;
    const std::string& id = echoed ? last_turn->calls[index].id : issued.call.id;
    for (auto message = last_turn.base(); message != messages.end(); ++message) {
      if (message->role == Role::tool && message->call_id == id) {
        issued.answer = issued.answer.value_or("") + message->text;
      }
    }
  }
}

/// Nothing for an offered tool that was not shown. A tool that does not exist, as in a recording of
/// a model's mistake, is named like those that do.
std::optional<ToolName> ScriptedModel::name_for(const std::string& tool) const {
  if (const auto found = transcript_.shown.find(tool); found != transcript_.shown.end()) {
    return found->second;
  }
  if (script_.toolset.find(tool) != nullptr) {
    return std::nullopt;
  }
  for (const auto& [origin, shown] : transcript_.shown) {
    if (shown.name.ends_with(origin)) {
      return ToolName{shown.space, shown.name.substr(0, shown.name.size() - origin.size()) + tool};
    }
  }
  return ToolName{"", tool};
}

/// Nothing if the tool that it needs was not shown.
std::optional<ModelReply> ScriptedModel::word(const Move& move) {
  if (!move.worded) {
    const auto name = name_for(move.intent->tool);
    return name ? std::optional(ModelReply{"", {{"", *name, move.intent->arguments}}})
                : std::nullopt;
  }
  ModelReply reply = *move.worded;
  const std::vector<ShownTool>& tools = transcript_.opening->tools;
  for (ToolCall& call : reply.calls) {
    const auto shown = std::find_if(tools.begin(), tools.end(), [&](const ShownTool& tool) {
      return tool.name.name == call.name.name;
    });
    if (shown == tools.end()) {
      transcript_.missing_own_tool = call.name.name;
      return std::nullopt;
    }
    call.name = shown->name;
  }
  return reply;
}

ModelReply ScriptedModel::next_turn(const ModelApi& api) {
  const Move* move = turns_.size() < script_.moves.size() ? &script_.moves[turns_.size()] : nullptr;
  std::optional<ModelReply> reply = move != nullptr ? word(*move) : std::nullopt;
  const auto now = Clock::now();
  if (!reply) {
    reply = script_.ending;
    transcript_.finished_at = now;
  }
  for (ToolCall& call : reply->calls) {
    call.id = std::string(api.call_id_prefix) + random_hex(24);
    if (!transcript_.finished()) {
      std::optional<Intent> intent = move->intent;
      if (intent && intent->seen_as.empty()) {
        intent->seen_as = call.name.text();
      }
      transcript_.calls.push_back({call, std::move(intent), now});
    }
  }
  return *reply;
}

} // namespace wfcore
