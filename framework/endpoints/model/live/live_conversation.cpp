#include "endpoints/model/live/live_conversation.hpp"

#include "base/text.hpp"
#include "judge/stated_date.hpp"

#include <fmt/chrono.h>

#include <span>

namespace wfcore {

LiveConversation::LiveConversation(Script script, std::size_t max_turns)
    : script_(std::move(script)), max_turns_(max_turns), needs_tools_(script_.needs_tools()) {
  transcript_.live.emplace();
}

LiveConversation::Turn LiveConversation::begin(const ModelApi& api, const ModelRequest& request) {
  ++transcript_.requests;
  LiveRecord& live = *transcript_.live;
  const bool has_prompt = carries_prompt(request, script_.prompt);
  if (live.turns == 0) {
    note_opening(api, request, has_prompt);
  }
  Turn turn{.aside = !continues(request, has_prompt), .began = Clock::now()};
  if (turn.aside) {
    if (++transcript_.side_requests > max_turns_) {
      turn.instead = ModelReply{"OK"};
    }
    return turn;
  }
  note_answers(request);
  // A harness may ask again after an answer without calls, which then was not the last.
  transcript_.finished_at = never;
  transcript_.messages = request.messages;
  if (live.turns >= max_turns_) {
    live.capped = true;
    turn.instead = script_.ending;
    for (ToolCall& call : turn.instead->calls) {
      call.id = fmt::format("{}last{}", api.call_id_prefix, transcript_.requests);
    }
    transcript_.messages.push_back({Role::assistant, turn.instead->text, turn.instead->calls});
    transcript_.finished_at = turn.began;
  }
  live.unanswered = !turn.instead;
  return turn;
}

bool LiveConversation::continues(const ModelRequest& request, bool has_prompt) const {
  if (request.tools.empty()) {
    return has_prompt && !needs_tools_;
  }
  // A harness that compacts its history loses the prompt, but keeps its tools.
  return has_prompt || (transcript_.live->turns > 0 &&
                        std::ranges::equal(request.tools, transcript_.opening->tools, {},
                                           &ShownTool::name, &ShownTool::name));
}

void LiveConversation::note_opening(const ModelApi& api, const ModelRequest& request,
                                    bool has_prompt) {
  if (!open_transcript(transcript_, opening_rank_, script_, api, request, has_prompt)) {
    return;
  }
  // A sandbox's clock may be in either zone.
  const std::time_t now = std::time(nullptr);
  auto& date = transcript_.live->clashing_date;
  date = clashing_date(request, script_.prompt, fmt::gmtime(now));
  if (!date) {
    date = clashing_date(request, script_.prompt, fmt::localtime(now));
  }
}

void LiveConversation::note_answers(const ModelRequest& request) {
  const std::vector<Message>& messages = request.messages;
  const std::span calls = std::span(transcript_.calls).subspan(last_turn_start_);
  const auto echo = std::find_if(messages.rbegin(), messages.rend(),
                                 [](const Message& message) { return !message.calls.empty(); });
  const auto result_of = [&](const std::string& id) {
    return std::find_if(messages.rbegin(), messages.rend(), [&](const Message& message) {
      return message.role == Role::tool && message.call_id == id;
    });
  };
  if (messages.size() == last_request_size_) {
    // The harness threw the answer away and asks again, as some do after malformed arguments.
    transcript_.calls.resize(last_turn_start_);
    return;
  }
  for (std::size_t index = 0; index < calls.size(); ++index) {
    auto result = result_of(calls[index].call.id);
    if (result == messages.rend() && echo != messages.rend() &&
        echo->calls.size() == calls.size()) {
      result = result_of(echo->calls[index].id); // The harness rewrites ids.
    }
    if (result != messages.rend() && !calls[index].answer) {
      calls[index].answer = result->text;
    }
  }
  last_turn_start_ = transcript_.calls.size();
}

void LiveConversation::answered(const Turn& turn, const ModelRequest& request,
                                const Reading& reading) {
  LiveRecord& live = *transcript_.live;
  if (reading.tokens) {
    const TokenCount before = live.tokens.value_or(TokenCount());
    live.tokens = {before.input + reading.tokens->input, before.output + reading.tokens->output};
  }
  if (turn.aside) {
    return;
  }
  if (reading.reply.calls.empty() && trim(reading.reply.text).empty()) {
    return lost(turn, {"gave an empty answer",
                       "see in its server's log why; it may have run out of output tokens"});
  }
  ++live.turns;
  live.unanswered = false;
  transcript_.failure.reset();
  transcript_.refused_names.reset();
  note_reply(turn, request, reading.reply);
}

void LiveConversation::note_reply(const Turn& turn, const ModelRequest& request,
                                  const ModelReply& reply) {
  last_turn_start_ = transcript_.calls.size();
  last_request_size_ = request.messages.size();
  transcript_.messages.push_back({Role::assistant, reply.text, reply.calls});
  for (const ToolCall& call : reply.calls) {
    // Dated from the request, since a harness may run a call before the stream has ended.
    IssuedCall& issued = transcript_.calls.emplace_back(IssuedCall{.call = call, .at = turn.began});
    for (const auto& [tool, shown] : transcript_.shown) {
      if (shown == call.name) {
        issued.intent = Intent{tool, call.arguments, call.name.text()};
      }
    }
  }
  if (request.tools.empty()) {
    // A harness without tools reads commands from the text, and any of them may reach an app.
    transcript_.calls.push_back({.call = {}, .at = turn.began, .answer = ""});
  }
  if (reply.calls.empty()) {
    transcript_.finished_at = Clock::now();
  }
}

void LiveConversation::refused(const Turn& turn, const ModelApi& api, const ModelRequest& request,
                               const ModelFailure& failure) {
  if (turn.aside) {
    return;
  }
  transcript_.live->unanswered = false;
  if (transcript_.live->turns == 0) {
    transcript_.refused_names = names_problem(api, request.tools);
  }
  if (!transcript_.refused_names) {
    transcript_.failure = failure;
  }
}

void LiveConversation::lost(const Turn& turn, Outage outage) {
  if (!turn.aside && !transcript_.live->outage) {
    transcript_.live->outage = std::move(outage);
  }
}

void LiveConversation::note_unreadable(const ModelFailure& failure) {
  ++transcript_.requests;
  transcript_.failure = failure;
}

} // namespace wfcore
