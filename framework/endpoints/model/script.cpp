#include "endpoints/model/script.hpp"

#include "base/random.hpp"
#include "base/text.hpp"

#include <span>

namespace wfcore {
namespace {

/// A harness that forgets its history would otherwise be given the same turn for ever.
constexpr std::size_t max_repeats = 3;

bool mentions(const Message& message, const std::string& call_id) {
  return message.call_id == call_id ||
         std::any_of(message.calls.begin(), message.calls.end(),
                     [&](const ToolCall& call) { return call.id == call_id; });
}

bool is_plain_reply(const Message& message) {
  return message.role == Role::assistant && message.calls.empty();
}

std::string failure_text(const ModelFault& fault) {
  static const std::map<FaultKind, std::string> by_kind{
      {FaultKind::empty, "an empty answer"},
      {FaultKind::cut, "an answer that broke off"},
      {FaultKind::hang, "nothing, for ever"}};
  static const std::map<int, std::string> by_status{{401, "The API key is not valid."},
                                                    {402, "The credit balance is too low."},
                                                    {429, "The quota is used up."}};
  if (fault.kind != FaultKind::status) {
    return by_kind.at(fault.kind);
  }
  return by_status.contains(fault.status) ? by_status.at(fault.status) : "The request failed.";
}

/// What follows the prompt; earlier turns of the conversation come before it.
std::span<const Message> since_prompt(const ModelRequest& request, std::string_view prompt) {
  return std::span(request.messages).subspan(prompt_position(request, prompt).value_or(0));
}

/// A search's answer may repeat its query, so it must say something that the query did not.
bool search_found(const OfferedTool& tool, const IssuedCall& search) {
  constexpr std::size_t compared_length = 40;
  const std::string_view start = trim(tool.description).substr(0, compared_length);
  const std::string query = dump(search.call.arguments);
  const std::string answer = search.answer.value_or("");
  return carries_text(answer, start) &&
         (!carries_text(query, start) ||
          (contains(answer, tool.name) && !contains(query, tool.name)));
}

} // namespace

ToolName Script::declared_name(const std::string& tool) const {
  return naming ? naming->final_name(toolset.server, tool) : ToolName{"", tool};
}

bool Script::calls_own_tool() const {
  return std::ranges::any_of(
      moves, [](const Move& move) { return move.worded && !move.worded->calls.empty(); });
}

bool Script::needs_tools() const {
  return !toolset.tools.empty() || calls_own_tool() || !ending.calls.empty() ||
         std::ranges::any_of(moves, [](const Move& move) { return !move.worded; });
}

std::variant<ModelReply, ModelFailure> ScriptedModel::answer(const ModelApi& api,
                                                             const ModelRequest& request) {
  ++transcript_.requests;
  const bool has_prompt = carries_prompt(request, script_.prompt);
  if (turns_.empty()) {
    open_transcript(transcript_, opening_rank_, script_, api, request, has_prompt);
  }
  // A request for a title must not use up the faults that are meant for the conversation.
  const bool spared = script_.fault.times != 0 && request.tools.empty() && script_.needs_tools();
  std::optional<ModelFailure> failure = spared ? std::nullopt : injected_failure();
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

  const std::span history = since_prompt(request, script_.prompt);
  const std::size_t position = turns_in(history);
  const bool in_conversation =
      (!request.tools.empty() || !script_.needs_tools()) && (position > 0 || has_prompt);
  if (in_conversation && position + 1 == turns_.size() && repeats_ < max_repeats) {
    ++repeats_;
    transcript_.failure.reset();
    return turns_.back();
  }
  if (!in_conversation || position != turns_.size() || transcript_.finished()) {
    ++transcript_.side_requests;
    return ModelReply{"OK"};
  }
  note_answers(history);
  note_findings(request);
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
  if (!fault.is_set() || turns_.size() < fault.after || transcript_.finished() ||
      (fault.times != 0 && transcript_.faults >= fault.times)) {
    return std::nullopt;
  }
  ++transcript_.faults;
  return ModelFailure{fault.kind == FaultKind::status ? fault.status : 200, failure_text(fault),
                      fault.kind};
}

/// How many of our turns the history holds: by call id, or by count if ids are rewritten.
std::size_t ScriptedModel::turns_in(std::span<const Message> history) const {
  const auto is_mentioned = [&](const ToolCall& call) {
    return std::ranges::any_of(history,
                               [&](const Message& message) { return mentions(message, call.id); });
  };
  std::size_t count = turns_.size();
  while (count > 0 && std::ranges::none_of(turns_[count - 1].calls, is_mentioned)) {
    --count;
  }
  std::size_t calls = 0;
  std::size_t plain_replies = 0; // since the last call
  for (const Message& message : history) {
    calls += message.calls.size();
    plain_replies = !message.calls.empty() ? 0 : plain_replies + (is_plain_reply(message) ? 1 : 0);
  }
  if (count == 0 && !turns_.empty()) {
    for (; calls > 0; ++count) {
      calls -= count < turns_.size() ? std::min(calls, turns_[count].calls.size()) : 1;
    }
  }
  for (; plain_replies > 0 && count < turns_.size() && turns_[count].calls.empty();
       --plain_replies) {
    ++count;
  }
  return count;
}

void ScriptedModel::note_answers(std::span<const Message> history) {
  const std::span issued = std::span(transcript_.calls).subspan(last_turn_start_);
  std::vector<std::string> echoed_ids;
  std::string after_last_reply;
  for (const Message& message : history) {
    for (const ToolCall& call : message.calls) {
      echoed_ids.push_back(call.id);
    }
    after_last_reply += message.text + "\n";
    if (message.role == Role::assistant) {
      after_last_reply.clear();
    }
  }
  for (std::size_t index = 0; index < issued.size(); ++index) {
    IssuedCall& call = issued[index];
    if (call.call.id.empty()) {
      call.answer = after_last_reply.empty() ? std::nullopt : std::optional(after_last_reply);
      continue;
    }
    const bool rewritten = !has(echoed_ids, call.call.id) && echoed_ids.size() >= issued.size();
    const std::string& id =
        rewritten ? echoed_ids[echoed_ids.size() - issued.size() + index] : call.call.id;
    for (const Message& message : history) {
      // A harness's own ids may come again in each turn; the last call with this one is ours.
      if (message.role != Role::tool && mentions(message, id)) {
        call.answer.reset();
      } else if (message.role == Role::tool && message.call_id == id) {
        call.answer = call.answer.value_or("") + message.text;
      }
    }
  }
}

void ScriptedModel::note_findings(const ModelRequest& request) {
  const std::span issued = std::span(transcript_.calls).subspan(last_turn_start_);
  if (issued.empty() || issued.front().sought.empty()) {
    return;
  }
  transcript_.shown.merge(match_tools(script_.toolset, request.tools, script_.naming));
  for (const IssuedCall& search : issued) {
    if (search_found(*script_.toolset.find(search.sought), search)) {
      transcript_.shown.emplace(search.sought, script_.declared_name(search.sought));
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

/// Nothing once the moves are used up, or one cannot be made.
std::optional<ModelReply> ScriptedModel::next_moves(const ModelApi& api) {
  const std::vector<Move>& moves = script_.moves;
  const auto now = Clock::now();
  std::optional<ModelReply> reply;
  for (; next_move_ < moves.size() && (!reply || moves[next_move_].with_last); ++next_move_) {
    const Move& move = moves[next_move_];
    std::optional<ModelReply> said = word(move);
    if (!said) {
      next_move_ = moves.size();
      break;
    }
    reply = reply.value_or(ModelReply{said->text});
    if (said->calls.empty()) {
      transcript_.calls.push_back({{}, move.intent, now});
    }
    for (ToolCall& call : said->calls) {
      call.id = std::string(api.call_id_prefix) + random_hex(24);
      std::optional<Intent> intent = move.intent;
      if (intent && intent->seen_as.empty()) {
        intent->seen_as = call.name.text();
      }
      transcript_.calls.push_back(
          {.call = call, .intent = intent, .at = now, .sought = move.sought});
      reply->calls.push_back(call);
    }
  }
  return reply;
}

ModelReply ScriptedModel::next_turn(const ModelApi& api) {
  last_turn_start_ = transcript_.calls.size();
  if (std::optional<ModelReply> reply = next_moves(api)) {
    return *reply;
  }
  ModelReply reply = script_.ending;
  for (ToolCall& call : reply.calls) {
    call.id = std::string(api.call_id_prefix) + random_hex(24);
  }
  if (++endings_ == script_.endings) {
    transcript_.finished_at = Clock::now();
  }
  return reply;
}

} // namespace wfcore
