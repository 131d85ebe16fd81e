#include "endpoints/model/codecs/reply_reader.hpp"

#include "base/text.hpp"
#include "endpoints/model/codecs/codec.hpp"

namespace wfcore {

json::value codec::answer_arguments(const std::string& text) {
  return trim(text).empty() ? json::object() : parse_arguments(text);
}

void codec::read_usage(const json::value& usage, const Strings& input, const Strings& output,
                       Reading& reading) {
  if (!usage.is_object()) {
    return;
  }
  const auto sum = [&](const Strings& keys) {
    constexpr std::int64_t most = std::int64_t{1} << 40; // so that no sum overflows
    std::int64_t total = 0;
    for (const std::string& key : keys) {
      total += std::clamp<std::int64_t>(integer_at(usage, key).value_or(0), 0, most);
    }
    return total;
  };
  // A later event may leave a count out.
  const TokenCount before = reading.tokens.value_or(TokenCount());
  reading.tokens = {std::max(before.input, sum(input)), std::max(before.output, sum(output))};
}

const json::value& codec::first_at(const json::value& object, std::string_view key) {
  static const json::value none;
  const json::array& items = array_at(object, key);
  return items.empty() ? none : items.front();
}

void codec::note_reasoning(const std::string& text, const std::string& signature,
                           ModelReply& reply) {
  if (!reply.reasoning && !(text.empty() && signature.empty())) {
    reply.reasoning.emplace();
  }
  if (!text.empty()) {
    *reply.reasoning += text;
  }
  if (!signature.empty()) {
    reply.signatures.push_back(signature);
  }
}

Reading read_plain_reply(const ModelApi& api, const json::value& body) {
  Reading reading;
  api.read_answer(body, reading);
  reading.whole = reading.closed = true;
  if (!field(body, "error").is_null()) {
    reading.error = body;
  }
  return reading;
}

void StreamReader::add(std::string_view data) {
  state_.only_usage = false;
  const bool done = trim(data) == "[DONE]";
  const json::value event = done ? json::value("[DONE]") : try_parse_json(data).value_or(nullptr);
  if (!field(event, "error").is_null() || text_at(event, "type") == "error") {
    state_.reading.error = event;
  } else {
    api_.read_event(event, state_);
  }
  state_.reading.closed = state_.reading.closed || done;
}

Reading StreamReader::reading() const {
  Reading reading = state_.reading;
  for (const auto& [index, partial] : state_.calls) {
    ToolCall& call = reading.reply.calls.emplace_back(partial.call);
    if (!partial.arguments.empty() || call.arguments.is_null()) {
      call.arguments = codec::answer_arguments(partial.arguments);
    }
  }
  return reading;
}

std::string error_message(const json::value& body) {
  for (const std::string& text : {text_at(field(body, "error"), "message"), text_at(body, "error"),
                                  text_at(body, "message")}) {
    if (!text.empty()) {
      return text;
    }
  }
  return dump(body);
}

} // namespace wfcore
