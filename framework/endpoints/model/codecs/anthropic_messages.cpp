#include "endpoints/model/codecs/codec.hpp"

#include "base/text.hpp"

namespace wfcore::codec {
namespace {

/// Anthropic defines these tools, but the harness runs them. Their types end in a date.
bool runs_in_harness(const std::string& type) {
  return type.starts_with("bash_") || type.starts_with("text_editor_") ||
         type.starts_with("computer_") || type.starts_with("memory_");
}

/// A deferred tool is hidden from the model until a tool search has found it.
void read_tool(const Part& tool, const Strings& found, ModelRequest& request) {
  const std::string type = tool["type"].text();
  const bool custom = type.empty() || type == "custom";
  if (!custom && !runs_in_harness(type)) {
    return;
  }
  const std::string name = tool["name"].required().text();
  if (custom && tool["input_schema"].required()["type"].value() != "object") {
    tool["input_schema"]["type"].refuse("must be \"object\"");
  }
  if (!tool["defer_loading"].flag() || has(found, name)) {
    request.tools.push_back({.name = {.name = name},
                             .description = tool["description"].text(),
                             .schema = tool["input_schema"].value()});
  }
}

ToolCall read_call(const Part& block) {
  if (!block["input"].value().is_object()) {
    block["input"].refuse("must be an object");
  }
  return {.id = block["id"].required().text(),
          .name = {.name = block["name"].required().text()},
          .arguments = block["input"].value()};
}

Message read_result(const Part& block, Strings& found) {
  Message result{.role = Role::tool,
                 .text = content_text(block["content"]),
                 .call_id = block["tool_use_id"].required().text()};
  for (const json::value& part : array_at(block.value(), "content")) {
    if (text_at(part, "type") == "tool_reference") {
      found.push_back(text_at(part, "tool_name"));
    }
  }
  return result;
}

void read_message(const Part& source, Strings& found, ModelRequest& request) {
  const Part content = source["content"].required();
  Message message{.role = speaker(source["role"]), .text = content_text(content)};
  bool has_results = false;
  for (const Part& block : content.value().is_array() ? content.items() : std::vector<Part>()) {
    const std::string type = block["type"].text();
    if (type == "tool_use") {
      message.calls.push_back(read_call(block));
    } else if (type == "tool_result") {
      request.messages.push_back(read_result(block, found));
      has_results = true;
    }
  }
  if (!has_results || !message.text.empty()) {
    request.messages.push_back(std::move(message));
  }
}

/// Does not ask for `max_tokens`, because a request to count tokens has none.
ModelRequest decode(const json::value& value) {
  const Part body(value);
  ModelRequest request = start_request(body);
  if (!body["system"].absent()) {
    request.messages.push_back({.role = Role::system, .text = content_text(body["system"])});
  }
  Strings found;
  for (const Part& message : messages_of(body)) {
    read_message(message, found, request);
  }
  for (const Part& tool : body["tools"].items()) {
    read_tool(tool, found, request);
  }
  return request;
}

json::array content_of(const ModelReply& reply) {
  json::array blocks;
  if (!reply.text.empty()) {
    blocks.emplace_back(json::object{{"type", "text"}, {"text", reply.text}});
  }
  for (const ToolCall& call : reply.calls) {
    // This API cannot carry arguments that are not an object.
    blocks.emplace_back(
        json::object{{"type", "tool_use"},
                     {"id", call.id},
                     {"name", call.name.name},
                     {"input", call.arguments.is_object() ? call.arguments : json::object()}});
  }
  return blocks;
}

json::value encode(const ModelRequest& request, const ModelReply& reply) {
  const Usage usage = usage_of(request, reply);
  return json::object{{"id", fresh_id("msg_")},
                      {"type", "message"},
                      {"role", "assistant"},
                      {"model", request.model},
                      {"content", content_of(reply)},
                      {"stop_reason", reply.calls.empty() ? "end_turn" : "tool_use"},
                      {"stop_sequence", nullptr},
                      {"usage", json::object{{"input_tokens", usage.input},
                                             {"cache_creation_input_tokens", 0},
                                             {"cache_read_input_tokens", 0},
                                             {"output_tokens", usage.output}}}};
}

std::string block_events(std::size_t index, json::object block) {
  const bool is_text = block["type"] == "text";
  const std::string whole = is_text ? text_at(block, "text") : dump(block["input"]);
  block[is_text ? "text" : "input"] = is_text ? json::value("") : json::object();
  std::string events =
      named_event({{"type", "content_block_start"}, {"index", index}, {"content_block", block}});
  for (const std::string& piece : stream_pieces(whole)) {
    const json::object delta{{"type", is_text ? "text_delta" : "input_json_delta"},
                             {is_text ? "text" : "partial_json", piece}};
    events += named_event({{"type", "content_block_delta"}, {"index", index}, {"delta", delta}});
  }
  return events + named_event({{"type", "content_block_stop"}, {"index", index}});
}

std::string encode_events(const ModelRequest& request, const ModelReply& reply) {
  const json::value message = encode(request, reply);
  json::object opening = message.as_object();
  opening["content"] = json::array();
  opening["stop_reason"] = nullptr;
  opening["usage"].as_object()["output_tokens"] = 1;
  std::string events = named_event({{"type", "message_start"}, {"message", opening}});
  std::size_t index = 0;
  for (const json::value& block : array_at(message, "content")) {
    events += block_events(index++, block.as_object());
  }
  const json::object ending{{"stop_reason", message.at("stop_reason")}, {"stop_sequence", nullptr}};
  events +=
      named_event({{"type", "message_delta"}, {"delta", ending}, {"usage", message.at("usage")}});
  return events + named_event({{"type", "message_stop"}});
}

const char* error_type(int status) {
  switch (status) {
  case 401:
    return "authentication_error";
  case 402:
    return "billing_error";
  case 403:
    return "permission_error";
  case 404:
    return "not_found_error";
  case 413:
    return "request_too_large";
  case 429:
    return "rate_limit_error";
  case 504:
    return "timeout_error";
  case 529:
    return "overloaded_error";
  default:
    return status >= 500 ? "api_error" : "invalid_request_error";
  }
}

json::value encode_error(int status, std::string_view message) {
  return json::object{{"type", "error"},
                      {"error", json::object{{"type", error_type(status)}, {"message", message}}},
                      {"request_id", fresh_id("req_")}};
}

} // namespace

// The name rules are those in the API's own refusals: ^[a-zA-Z0-9_-]{1,128}$ (home-assistant/core
// issue 147760; anthropics/claude-code issue 96152) and no repeats (claude-code issue 10687).
ModelApi anthropic_messages() {
  return {.id = "anthropic-messages",
          .title = "Anthropic Messages",
          .route = "/v1/messages",
          .max_tool_name_length = 128,
          .call_id_prefix = "toolu_",
          .decode = decode,
          .encode = encode,
          .encode_events = encode_events,
          .encode_error = encode_error,
          .refuses_repeated_names = true};
}

} // namespace wfcore::codec
