#include "endpoints/model/codecs/codec.hpp"

#include "base/error.hpp"
#include "base/random.hpp"
#include "base/text.hpp"

#include <boost/json/serialize.hpp>

#include <ctime>

namespace wfcore::codec {
namespace {

std::size_t bytes_of(const std::string& text, const std::vector<ToolCall>& calls) {
  std::size_t bytes = text.size();
  for (const ToolCall& call : calls) {
    bytes += call.name.text().size() + arguments_text(call).size();
  }
  return bytes;
}

} // namespace

void Part::refuse(std::string_view cause) const {
  throw Error::bad_input(fmt::format("{}: {}", where_.empty() ? "the body" : where_, cause));
}

Part Part::operator[](std::string_view key) const {
  if (!value_->is_object()) {
    refuse("must be an object");
  }
  return Part(field(*value_, key), fmt::format("{}{}{}", where_, where_.empty() ? "" : ".", key));
}

Part Part::required() const {
  if (absent()) {
    refuse("is required");
  }
  return *this;
}

std::string Part::text() const {
  if (!absent() && !value_->is_string()) {
    refuse("must be a string");
  }
  return absent() ? std::string() : std::string(value_->get_string());
}

bool Part::flag() const {
  if (!absent() && !value_->is_bool()) {
    refuse("must be true or false");
  }
  return !absent() && value_->get_bool();
}

std::vector<Part> Part::items() const {
  std::vector<Part> parts;
  if (absent()) {
    return parts;
  }
  if (!value_->is_array()) {
    refuse("must be an array");
  }
  for (const json::value& item : value_->get_array()) {
    parts.emplace_back(item, fmt::format("{}[{}]", where_, parts.size()));
  }
  return parts;
}

ModelRequest start_request(const Part& body) {
  return {.model = body["model"].required().text(), .stream = body["stream"].flag()};
}

std::vector<Part> messages_of(const Part& body) {
  std::vector<Part> messages = body["messages"].required().items();
  if (messages.empty()) {
    body["messages"].refuse("needs at least one message");
  }
  return messages;
}

Role speaker(const Part& role) {
  const std::string name = role.required().text();
  if (name == "system" || name == "developer") {
    return Role::system;
  }
  if (name != "user" && name != "assistant") {
    role.refuse(fmt::format("\"{}\" is not a role in this API", excerpt(name, 40)));
  }
  return name == "user" ? Role::user : Role::assistant;
}

std::string content_text(const Part& content) {
  if (content.absent() || content.value().is_string()) {
    return content.text();
  }
  if (!content.value().is_array()) {
    content.refuse("must be a string or an array of blocks");
  }
  std::string text;
  for (const Part& block : content.items()) {
    if (has({"text", "input_text", "output_text"}, block["type"].required().text())) {
      append_line(text, block["text"].required().text());
    }
  }
  return text;
}

void append_line(std::string& text, std::string_view line) {
  text.append(text.empty() ? "" : "\n").append(line);
}

json::value parse_arguments(const std::string& text) {
  // A JSON string keeps its quotes, or it could not be told from text that was not JSON.
  auto parsed = try_parse_json(text);
  return parsed && !parsed->is_string() ? std::move(*parsed) : json::value(text);
}

std::string arguments_text(const ToolCall& call) {
  if (call.arguments.is_string()) {
    return std::string(call.arguments.get_string());
  }
  return call.arguments.is_null() ? "{}" : dump(call.arguments);
}

ToolKind kind_of(const ModelRequest& request, const ToolCall& call) {
  const auto tool = std::ranges::find(request.tools, call.name, &ShownTool::name);
  return tool == request.tools.end() ? ToolKind::function : tool->kind;
}

Usage usage_of(const ModelRequest& request, const ModelReply& reply) {
  std::size_t input = 0;
  for (const ShownTool& tool : request.tools) {
    input +=
        tool.name.text().size() + tool.description.size() + json::serialize(tool.schema).size();
  }
  for (const Message& message : request.messages) {
    input += bytes_of(message.text, message.calls);
  }
  constexpr std::size_t bytes_per_token = 4;
  return {.input = 1 + input / bytes_per_token,
          .output = 1 + bytes_of(reply.text, reply.calls) / bytes_per_token};
}

std::string fresh_id(std::string_view prefix) {
  return std::string(prefix) + random_hex(24);
}

std::int64_t unix_time() {
  return std::time(nullptr);
}

Strings stream_pieces(const std::string& text) {
  const std::string whole = valid_utf8(text);
  const std::size_t piece_size = std::max<std::size_t>(16, whole.size() / 4);
  Strings pieces;
  for (std::size_t start = 0; start < whole.size(); start += pieces.back().size()) {
    std::size_t end = std::min(start + piece_size, whole.size());
    while (end < whole.size() && (static_cast<unsigned char>(whole[end]) & 0xc0U) == 0x80U) {
      ++end;
    }
    pieces.push_back(whole.substr(start, end - start));
  }
  return pieces;
}

std::string named_event(const json::object& data) {
  return fmt::format("event: {}\ndata: {}\n\n", data.at("type").as_string().c_str(), dump(data));
}

json::value openai_error(int status, std::string_view message) {
  const char* type = status >= 500   ? "server_error"
                     : status == 429 ? "requests"
                                     : "invalid_request_error";
  const char* code = status == 401 ? "invalid_api_key" : status == 429 ? "rate_limit_exceeded" : "";
  return json::object{{"error", json::object{{"message", message},
                                             {"type", type},
                                             {"param", nullptr},
                                             {"code", null_if_empty(code)}}}};
}

} // namespace wfcore::codec
