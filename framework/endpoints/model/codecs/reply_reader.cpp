#include "endpoints/model/codecs/reply_reader.hpp"

#include "base/text.hpp"
#include "endpoints/model/codecs/codec.hpp"

namespace wfcore {
namespace {

json::value arguments_from(const std::string& text) {
  return trim(text).empty() ? json::object() : codec::parse_arguments(text);
}

/// Counts in a stream are running totals, and a later event may leave one out.
void read_usage(const json::value& usage, Reading& reading) {
  if (!usage.is_object()) {
    return;
  }
  constexpr std::int64_t most = std::int64_t{1} << 40; // so that no sum overflows
  const auto count = [&](const char* key) {
    return std::clamp<std::int64_t>(integer_at(usage, key).value_or(0), 0, most);
  };
  const TokenCount before = reading.tokens.value_or(TokenCount());
  const auto anthropic = count("input_tokens") + count("cache_creation_input_tokens") +
                         count("cache_read_input_tokens");
  reading.tokens = {
      std::max({before.input, anthropic, count("prompt_tokens"), count("promptTokenCount")}),
      std::max({before.output, count("output_tokens"), count("completion_tokens"),
                count("candidatesTokenCount") + count("thoughtsTokenCount")})};
}

ToolCall anthropic_call(const json::value& block) {
  return {text_at(block, "id"), {"", text_at(block, "name")}, object_at(block, "input")};
}

void read_anthropic(const json::value& body, ModelReply& reply) {
  for (const json::value& block : array_at(body, "content")) {
    reply.text += text_at(block, "text");
    if (text_at(block, "type") == "tool_use") {
      reply.calls.push_back(anthropic_call(block));
    }
  }
}

void read_output_item(const json::value& item, ModelReply& reply) {
  const std::string type = text_at(item, "type");
  const std::string id = text_at(item, "call_id");
  const ToolName name{text_at(item, "namespace"), text_at(item, "name")};
  if (type == "message") {
    for (const json::value& part : array_at(item, "content")) {
      reply.text += text_at(part, "text") + text_at(part, "refusal");
    }
  } else if (type == "function_call") {
    reply.calls.push_back({id, name, arguments_from(text_at(item, "arguments"))});
  } else if (type == "custom_tool_call") {
    reply.calls.push_back({id, name, field(item, "input")});
  } else if (type == "tool_search_call" && text_at(item, "execution") == "client") {
    reply.calls.push_back({id, {"", "tool_search"}, field(item, "arguments")});
  }
}

void read_responses(const json::value& body, ModelReply& reply) {
  for (const json::value& item : array_at(body, "output")) {
    read_output_item(item, reply);
  }
}

const json::value& first_choice(const json::value& body, std::string_view key = "choices") {
  static const json::value none;
  const json::array& choices = array_at(body, key);
  return choices.empty() ? none : choices.front();
}

std::string chat_name(const json::value& entry) {
  return text_at(field(entry, "function"), "name") + text_at(field(entry, "custom"), "name");
}

std::string chat_arguments(const json::value& entry) {
  const json::value& function = field(entry, "function");
  const json::value& arguments = field(function, "arguments");
  return arguments.is_object()
             ? dump(arguments)
             : text_at(function, "arguments") + text_at(field(entry, "custom"), "input");
}

void read_chat(const json::value& body, ModelReply& reply) {
  const json::value& message = field(first_choice(body), "message");
  reply.text = text_at(message, "content") + text_at(message, "refusal");
  for (const json::value& entry : array_at(message, "tool_calls")) {
    reply.calls.push_back(
        {text_at(entry, "id"), {"", chat_name(entry)}, arguments_from(chat_arguments(entry))});
  }
}

/// A call may have no id.
void read_gemini(const json::value& body, ModelReply& reply) {
  const json::value& content = field(first_choice(body, "candidates"), "content");
  for (const json::value& part : array_at(content, "parts")) {
    reply.text += flag_at(part, "thought") ? "" : text_at(part, "text");
    if (const json::value& call = field(part, "functionCall"); call.is_object()) {
      reply.calls.push_back(
          {text_at(call, "id"), {"", text_at(call, "name")}, object_at(call, "args")});
    }
  }
}

} // namespace

Reading read_plain_reply(const ModelApi& api, const json::value& body) {
  Reading reading{.whole = true, .closed = true};
  if (!field(body, "error").is_null()) {
    reading.error = error_message(body);
  }
  const auto read = api.id == "anthropic-messages" ? read_anthropic
                    : api.id == "openai-responses" ? read_responses
                    : api.id == "gemini"           ? read_gemini
                                                   : read_chat;
  read(body, reading.reply);
  read_usage(field(body, api.id == "gemini" ? "usageMetadata" : "usage"), reading);
  return reading;
}

void StreamReader::add(std::string_view data) {
  if (trim(data) == "[DONE]") {
    reading_.whole = reading_.whole || api_.id == "openai-chat";
    reading_.closed = true;
    return;
  }
  const json::value event = try_parse_json(data).value_or(json::value());
  if (!field(event, "error").is_null() || text_at(event, "type") == "error") {
    reading_.error = error_message(event);
  } else if (api_.id == "anthropic-messages") {
    add_anthropic(event);
  } else if (api_.id == "openai-responses") {
    add_responses(event);
  } else if (api_.id == "gemini") {
    add_gemini(event);
  } else {
    add_chat(event);
  }
}

void StreamReader::add_anthropic(const json::value& event) {
  const std::string type = text_at(event, "type");
  const std::int64_t index = integer_at(event, "index").value_or(0);
  const json::value& block = field(event, "content_block");
  const json::value& delta = field(event, "delta");
  if (text_at(block, "type") == "tool_use") {
    calls_[index] = {anthropic_call(block), ""};
  } else if (const auto call = calls_.find(index); call != calls_.end()) {
    call->second.arguments += text_at(delta, "partial_json");
  }
  reading_.reply.text += text_at(block, "text") + text_at(delta, "text");
  read_usage(field(type == "message_start" ? field(event, "message") : event, "usage"), reading_);
  reading_.closed = type == "message_stop";
  reading_.whole = reading_.whole || reading_.closed;
}

void StreamReader::add_responses(const json::value& event) {
  const std::string type = text_at(event, "type");
  const json::value& response = field(event, "response");
  if (type == "response.output_item.done") {
    read_output_item(field(event, "item"), reading_.reply);
  } else if (type == "response.failed") {
    reading_.error = error_message(response);
  } else if (type == "response.completed" || type == "response.incomplete") {
    // Harnesses act on the items as they come, so the summary counts only if none came.
    if (reading_.reply.text.empty() && reading_.reply.calls.empty()) {
      read_responses(response, reading_.reply);
    }
    read_usage(field(response, "usage"), reading_);
    reading_.whole = reading_.closed = true;
  }
}

void StreamReader::add_chat(const json::value& chunk) {
  const json::value& choice = first_choice(chunk);
  const json::value& delta = field(choice, "delta");
  reading_.reply.text += text_at(delta, "content") + text_at(delta, "refusal");
  for (const json::value& entry : array_at(delta, "tool_calls")) {
    // Some servers number no calls, and send each whole.
    PartialCall& partial =
        calls_[integer_at(entry, "index").value_or(static_cast<std::int64_t>(calls_.size()))];
    if (partial.call.id.empty()) {
      partial.call.id = text_at(entry, "id");
    }
    if (partial.call.name.name.empty()) {
      partial.call.name.name = chat_name(entry);
    }
    partial.arguments += chat_arguments(entry);
  }
  read_usage(field(chunk, "usage"), reading_);
  reading_.whole = reading_.whole || !text_at(choice, "finish_reason").empty();
}

void StreamReader::add_gemini(const json::value& chunk) {
  read_gemini(chunk, reading_.reply);
  read_usage(field(chunk, "usageMetadata"), reading_);
  reading_.whole = reading_.whole ||
                   !text_at(first_choice(chunk, "candidates"), "finishReason").empty() ||
                   !text_at(field(chunk, "promptFeedback"), "blockReason").empty();
}

Reading StreamReader::reading() const {
  Reading reading = reading_;
  for (const auto& [index, partial] : calls_) {
    ToolCall& call = reading.reply.calls.emplace_back(partial.call);
    if (!partial.arguments.empty() || call.arguments.is_null()) {
      call.arguments = arguments_from(partial.arguments);
    }
  }
  return reading;
}

std::optional<std::string> take_event(std::string& buffer) {
  for (auto at = buffer.find('\n'); at != std::string::npos; at = buffer.find('\n', at + 1)) {
    const std::string_view rest = std::string_view(buffer).substr(at + 1);
    if (rest.starts_with("\n") || rest.starts_with("\r\n")) {
      std::string event = buffer.substr(0, buffer.find('\n', at + 1) + 1);
      buffer.erase(0, event.size());
      return event;
    }
  }
  return std::nullopt;
}

std::string event_data(std::string_view event) {
  constexpr std::string_view label = "data:";
  std::string data;
  for (const std::string_view line : split_lines(event)) {
    if (line.starts_with(label)) {
      codec::append_line(data, line.substr(label.size()));
    }
  }
  return data;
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
