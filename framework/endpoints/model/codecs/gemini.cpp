#include "endpoints/model/codecs/codec.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

namespace wfcore::codec {
namespace {

/// The API is Protocol Buffers written as JSON, so "functionCall" may also be "function_call".
Part member(const Part& object, std::string_view camel_case) {
  std::string snake_case;
  for (const char letter : camel_case) {
    const auto lower = static_cast<char>(std::tolower(letter));
    snake_case.append(lower == letter ? "" : "_").push_back(lower);
  }
  return object[snake_case].absent() ? object[camel_case] : object[snake_case];
}

/// One object may stand for a list of one, as in Google's own examples for curl.
std::vector<Part> repeated(const Part& list) {
  return list.value().is_object() ? std::vector{list} : list.items();
}

void read_declaration(const Part& function, ModelRequest& request) {
  const Part json_schema = member(function, "parametersJsonSchema");
  if (!json_schema.absent() && !function["parameters"].absent()) {
    json_schema.refuse("cannot be given together with `parameters`");
  }
  request.tools.push_back(
      {.name = {.name = function["name"].required().text()},
       .description = function["description"].text(),
       .schema = (json_schema.absent() ? function["parameters"] : json_schema).value()});
}

const json::value& object_in(const Part& part) {
  static const json::value empty = json::object();
  if (!part.absent() && !part.value().is_object()) {
    part.refuse("must be an object");
  }
  return part.absent() ? empty : part.value();
}

/// A result is always an object. Clients put plain text under one key, such as "output".
std::string result_text(const json::value& response) {
  const json::object& members = response.get_object();
  return members.size() == 1 && members.begin()->value().is_string()
             ? std::string(members.begin()->value().get_string())
             : dump(response);
}

/// Ids are optional here, on a call and on its result. This gives one to each that has none.
class ContentReader {
public:
  explicit ContentReader(std::vector<Message>& messages) : messages_(messages) {}

  void read(const Part& content, Role role) {
    if (role == Role::assistant && (messages_.empty() || messages_.back().role != role)) {
      unanswered_.clear();
    }
    Message message{.role = role};
    bool has_results = false;
    for (const Part& part : repeated(content["parts"])) {
      if (const Part call = member(part, "functionCall"); !call.absent()) {
        message.calls.push_back(unanswered_.emplace_back(read_call(call)));
      } else if (const Part result = member(part, "functionResponse"); !result.absent()) {
        messages_.push_back({.role = Role::tool,
                             .text = result_text(object_in(result["response"])),
                             .call_id = answered_call(result)});
        has_results = true;
      } else if (const std::string text = part["text"].text();
                 !text.empty() && !part["thought"].flag()) {
        append_line(message.text, text);
      }
    }
    if (!has_results || !message.text.empty()) {
      add(std::move(message));
    }
  }

private:
  ToolCall read_call(const Part& call) {
    const std::string id = call["id"].text();
    return {.id = id.empty() ? fmt::format("unnamed-{}", ++unnamed_) : id,
            .name = {.name = call["name"].required().text()},
            .arguments = object_in(call["args"])};
  }

  /// By id, or else the last turn's first call of that name that has no result yet.
  std::string answered_call(const Part& result) {
    const ToolName name{.name = result["name"].required().text()};
    std::string id = result["id"].text();
    auto call = std::ranges::find(unanswered_, id, &ToolCall::id);
    if (call == unanswered_.end()) {
      call = std::ranges::find(unanswered_, name, &ToolCall::name);
    }
    if (call != unanswered_.end()) {
      id = call->id;
      unanswered_.erase(call);
    }
    return id.empty() ? fmt::format("unnamed-{}", ++unnamed_) : id;
  }

  /// Google's SDKs keep each chunk of a streamed answer as a content of its own.
  void add(Message message) {
    if (message.role != Role::assistant || messages_.empty() ||
        messages_.back().role != Role::assistant) {
      return messages_.push_back(std::move(message));
    }
    messages_.back().text += message.text;
    std::ranges::move(message.calls, std::back_inserter(messages_.back().calls));
  }

  std::vector<Message>& messages_;
  std::vector<ToolCall> unanswered_;
  std::size_t unnamed_ = 0;
};

Role role_of(const Part& content) {
  const std::string role = content["role"].text();
  if (!has({"", "user", "model", "function"}, role)) {
    content["role"].refuse(fmt::format("\"{}\" is not a role in this API", excerpt(role, 40)));
  }
  return role == "model" ? Role::assistant : Role::user;
}

ModelRequest decode(const json::value& value) {
  const Part body(value);
  if (const Part cached = member(body, "cachedContent"); !cached.absent()) {
    cached.refuse("wfcore stores no content; send the whole conversation in `contents`");
  }
  ModelRequest request;
  for (const Part& tool : repeated(body["tools"])) {
    for (const Part& function : repeated(member(tool, "functionDeclarations"))) {
      read_declaration(function, request);
    }
  }
  ContentReader reader(request.messages);
  if (const Part instruction = member(body, "systemInstruction"); !instruction.absent()) {
    reader.read(instruction, Role::system);
  }
  const std::vector<Part> contents = repeated(body["contents"].required());
  if (contents.empty()) {
    body["contents"].refuse("needs at least one message");
  }
  for (const Part& content : contents) {
    reader.read(content, role_of(content));
  }
  return request;
}

void decode_target(std::string_view path, std::string_view alt, ModelRequest& request) {
  constexpr std::string_view models = "/models/";
  const std::string_view method = path.substr(path.find(models) + models.size());
  request.model = method.substr(0, method.find(':'));
  request.stream = method.ends_with(":streamGenerateContent");
  if (request.stream && alt != "sse") {
    throw Error::bad_input("wfcore streams only server-sent events; add ?alt=sse to the URL");
  }
}

json::object text_part(const std::string& text) {
  return {{"text", text}};
}

/// Calls always come whole, and cannot carry arguments that are not an object.
void add_calls(const ModelReply& reply, json::array& parts) {
  for (const ToolCall& call : reply.calls) {
    json::object function{{"name", call.name.name},
                          {"args", call.arguments.is_object() ? call.arguments : json::object()}};
    if (!call.id.empty()) {
      function["id"] = call.id;
    }
    parts.emplace_back(json::object{{"functionCall", function}});
  }
}

json::value encode(const ModelRequest& request, const ModelReply& reply) {
  json::array parts;
  if (!reply.text.empty() || reply.calls.empty()) {
    parts.emplace_back(text_part(reply.text));
  }
  add_calls(reply, parts);
  json::array candidates;
  // The reason is the same after calls.
  candidates.emplace_back(
      json::object{{"content", json::object{{"role", "model"}, {"parts", parts}}},
                   {"finishReason", "STOP"},
                   {"index", 0}});
  const Usage usage = usage_of(request, reply);
  return json::object{
      {"candidates", candidates},
      {"usageMetadata", json::object{{"promptTokenCount", usage.input},
                                     {"candidatesTokenCount", usage.output},
                                     {"totalTokenCount", usage.input + usage.output}}},
      {"modelVersion", request.model},
      {"responseId", fresh_id("")}};
}

/// Each chunk has the shape of a plain answer. No event closes the stream.
std::string encode_events(const ModelRequest& request, const ModelReply& reply) {
  std::vector<json::array> chunks;
  for (const std::string& piece : stream_pieces(reply.text)) {
    chunks.emplace_back().emplace_back(text_part(piece));
  }
  if (!reply.calls.empty()) {
    add_calls(reply, chunks.emplace_back());
  } else if (chunks.empty()) {
    chunks.emplace_back().emplace_back(text_part(""));
  }
  const json::value whole = encode(request, reply);
  std::string events;
  for (const json::array& parts : chunks) {
    json::value chunk = whole;
    json::value& candidate = chunk.at("candidates").at(0);
    candidate.at("content").at("parts") = parts;
    if (&parts != &chunks.back()) {
      candidate.as_object().erase("finishReason");
    }
    events += fmt::format("data: {}\n\n", dump(chunk));
  }
  return events;
}

/// The codes of google.rpc.Code.
const char* status_name(int status) {
  switch (status) {
  case 401:
    return "UNAUTHENTICATED";
  case 403:
    return "PERMISSION_DENIED";
  case 404:
    return "NOT_FOUND";
  case 429:
    return "RESOURCE_EXHAUSTED";
  case 502:
  case 503:
    return "UNAVAILABLE";
  case 504:
    return "DEADLINE_EXCEEDED";
  default:
    return status >= 500 ? "INTERNAL" : "INVALID_ARGUMENT";
  }
}

json::value encode_error(int status, std::string_view message) {
  return json::object{
      {"error",
       json::object{{"code", status}, {"message", message}, {"status", status_name(status)}}}};
}

} // namespace

// The reference for FunctionDeclaration.name gives the punctuation and the limit, which was 64 in
// 2025. The rule for the first character is in the API's own refusals (google-gemini/gemini-cli
// issue 9535), and so is "Duplicate function declaration found".
ModelApi gemini() {
  return {.id = "gemini",
          .title = "the Gemini API",
          .route = "/v1(?:beta|alpha)?/models/[^:]+:(?:generateContent|streamGenerateContent)",
          .max_tool_name_length = 128,
          .call_id_prefix = "call_",
          .decode = decode,
          .encode = encode,
          .encode_events = encode_events,
          .encode_error = encode_error,
          .refuses_repeated_names = true,
          .name_punctuation = "_-.:",
          .names_begin_with_letter = true,
          .decode_target = decode_target};
}

} // namespace wfcore::codec
