#include "endpoints/model/history.hpp"

#include "base/text.hpp"
#include "judge/matching.hpp"

#include <boost/algorithm/string/find.hpp>

#include <ranges>
#include <span>

namespace wfcore {
namespace {

void add_result(std::vector<RecalledCall>& calls, const Message& result) {
  // A harness's own ids may come again in each turn, so the last call with this one is meant.
  for (RecalledCall& recalled : calls | std::views::reverse) {
    if (recalled.call.id == result.call_id) {
      recalled.result = recalled.result.value_or("") + result.text;
      recalled.attachments.insert(recalled.attachments.end(), result.attachments.begin(),
                                  result.attachments.end());
      return;
    }
  }
}

} // namespace

History::History(const ModelRequest& asked, std::string_view prompt) {
  const auto position = prompt_position(asked, prompt);
  has_prompt = position.has_value();
  std::size_t turn_start = 0;
  bool in_reply = false;
  Strings since_reply;
  for (const Message& message : std::span(asked.messages).subspan(position.value_or(0))) {
    const bool is_reply = message.role == Role::assistant;
    if (is_reply) {
      turn_start = in_reply ? turn_start : calls.size();
      for (const ToolCall& call : message.calls) {
        calls.push_back({call});
        bytes += dump(call.arguments).size();
      }
      ++replies;
      last_reply = message.text;
      signatures.insert(signatures.end(), message.signatures.begin(), message.signatures.end());
      texts.insert(since_reply.begin(), since_reply.end());
      since_reply.clear();
      tail.clear();
      request.clear();
    } else if (message.role == Role::tool) {
      add_result(calls, message);
      bytes += message.text.size();
      request.clear();
    } else {
      // Some APIs take no image in a result, so harnesses send it in the next message.
      for (RecalledCall& recalled : std::span(calls).subspan(turn_start)) {
        recalled.attachments.insert(recalled.attachments.end(), message.attachments.begin(),
                                    message.attachments.end());
      }
      request += message.role == Role::user ? message.text + "\n" : "";
    }
    if (is_reply ? message.calls.empty() : message.role != Role::tool) {
      since_reply.push_back(message.text);
    }
    tail += is_reply ? "" : message.text + "\n";
    ends_with_result = message.role == Role::tool;
    in_reply = is_reply;
  }
  last_texts.insert(since_reply.begin(), since_reply.end());
}

std::string History::new_text(const History& earlier, bool with_last) const {
  std::string found;
  for (const auto* own : {&texts, &last_texts}) {
    for (const std::string& text : *own) {
      const bool known = earlier.texts.contains(text) || earlier.last_texts.contains(text);
      found += known || trim(text).empty() || (own == &last_texts && !with_last) ? "" : text + "\n";
    }
  }
  return found;
}

bool asks_for_summary(std::string_view text) {
  constexpr std::size_t phrase_length = 70;
  for (std::string_view rest = text;;) {
    const auto found = boost::ifind_first(rest, "summar", std::locale::classic());
    if (found.empty()) {
      return mentions_any(text, {"checkpoint compaction", "<state_snapshot>"});
    }
    rest.remove_prefix(static_cast<std::size_t>(found.end() - rest.begin()));
    if (mentions_any(rest.substr(0, phrase_length),
                     {"conversation", "so far", "history", "what you have", "this session"})) {
      return true;
    }
  }
}

std::string text_of(const ModelRequest& request) {
  std::string text;
  for (const Message& message : request.messages) {
    text += message.text + "\n";
  }
  return text;
}

} // namespace wfcore
