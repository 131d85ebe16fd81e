#include "endpoints/model/codecs/codec.hpp"

namespace wfcore::codec {
namespace {

/// The API gives a harness's own tool search no name, so it goes by its type.
constexpr const char* search_tool = "tool_search";

/// A deferred tool is hidden from the model until a tool search has `found` it.
void read_tools(const Part& list, const std::string& space, bool found,
                std::vector<ShownTool>& tools) {
  for (const Part& tool : list.items()) {
    const std::string type = tool["type"].required().text();
    if (type == "namespace") {
      if (!space.empty() || tool["name"].required().text().empty()) {
        tool.refuse("a namespace needs a name, and cannot lie in another");
      }
      read_tools(tool["tools"].required(), tool["name"].text(), found, tools);
    } else if (type == search_tool && tool["execution"].value() == "client") {
      tools.push_back({{.name = search_tool},
                       tool["description"].text(),
                       tool["parameters"].value(),
                       ToolKind::search});
    } else if ((type == "function" || type == "custom") &&
               (found || !tool["defer_loading"].flag())) {
      tools.push_back({{space, tool["name"].required().text()},
                       tool["description"].text(),
                       tool["parameters"].value(),
                       type == "custom" ? ToolKind::freeform : ToolKind::function});
    }
  }
}

/// Two searches may find one tool, which is no repeated name.
void read_found_tools(const Part& item, ModelRequest& request) {
  std::vector<ShownTool> found;
  read_tools(item["tools"].required(), "", true, found);
  for (ShownTool& tool : found) {
    if (std::ranges::count(request.tools, tool.name, &ShownTool::name) == 0) {
      request.tools.push_back(std::move(tool));
    }
  }
}

/// One turn's text and calls are separate items here, and one message everywhere else.
void add_call(const Part& item, std::string name, json::value arguments, ModelRequest& request) {
  if (request.messages.empty() || request.messages.back().role != Role::assistant) {
    request.messages.push_back({.role = Role::assistant});
  }
  request.messages.back().calls.push_back({.id = item["call_id"].required().text(),
                                           .name = {item["namespace"].text(), std::move(name)},
                                           .arguments = std::move(arguments)});
}

void add_result(const Part& item, std::string text, ModelRequest& request) {
  request.messages.push_back(
      {.role = Role::tool, .text = std::move(text), .call_id = item["call_id"].required().text()});
}

/// Reasoning, and the work of hosted tools, are left out.
void read_item(const Part& item, ModelRequest& request) {
  const std::string type = item["type"].text();
  const bool by_harness = item["execution"].value() == "client";
  if (type.empty() || type == "message") {
    request.messages.push_back(
        {.role = speaker(item["role"]), .text = content_text(item["content"].required())});
  } else if (type == "function_call") {
    add_call(item, item["name"].required().text(),
             parse_arguments(item["arguments"].required().text()), request);
  } else if (type == "custom_tool_call") {
    add_call(item, item["name"].required().text(), json::value(item["input"].required().text()),
             request);
  } else if (type == "function_call_output" || type == "custom_tool_call_output") {
    add_result(item, content_text(item["output"].required()), request);
  } else if (type == "tool_search_call" && by_harness) {
    add_call(item, search_tool, item["arguments"].value(), request);
  } else if (type == "tool_search_output" || type == "additional_tools") {
    read_found_tools(item, request);
    if (by_harness) {
      add_result(item, dump(item["tools"].value()), request);
    }
  } else if (type == "item_reference") {
    item.refuse("wfcore stores no items; send the item itself, as with store = false");
  }
}

ModelRequest decode(const json::value& value) {
  const Part body(value);
  ModelRequest request = start_request(body);
  for (const char* key : {"previous_response_id", "conversation"}) {
    if (!body[key].absent()) {
      body[key].refuse("wfcore stores no responses; send the whole conversation in `input`");
    }
  }
  read_tools(body["tools"], "", false, request.tools);
  if (!body["instructions"].absent()) {
    request.messages.push_back({.role = Role::system, .text = body["instructions"].text()});
  }
  const Part input = body["input"].required();
  if (input.value().is_string()) {
    request.messages.push_back({.role = Role::user, .text = input.text()});
    return request;
  }
  for (const Part& item : input.items()) {
    read_item(item, request);
  }
  return request;
}

json::object text_part(std::string_view text) {
  return {{"type", "output_text"},
          {"text", text},
          {"annotations", json::array()},
          {"logprobs", json::array()}};
}

json::object message_item(const std::string& text) {
  json::object item{{"type", "message"},
                    {"id", fresh_id("msg_")},
                    {"status", "completed"},
                    {"role", "assistant"}};
  item["content"].emplace_array().emplace_back(text_part(text));
  return item;
}

json::object call_item(const ToolCall& call, ToolKind kind) {
  if (kind == ToolKind::search) {
    return {{"type", "tool_search_call"}, {"id", fresh_id("tsc_")}, {"status", "completed"},
            {"call_id", call.id},         {"execution", "client"},  {"arguments", call.arguments}};
  }
  const bool freeform = kind == ToolKind::freeform;
  json::object item{{"type", freeform ? "custom_tool_call" : "function_call"},
                    {"id", fresh_id(freeform ? "ctc_" : "fc_")},
                    {"status", "completed"},
                    {"call_id", call.id},
                    {"name", call.name.name},
                    {freeform ? "input" : "arguments", arguments_text(call)}};
  if (!call.name.space.empty()) {
    item["namespace"] = call.name.space;
  }
  return item;
}

json::value encode(const ModelRequest& request, const ModelReply& reply) {
  json::array output;
  if (!reply.text.empty() || reply.calls.empty()) {
    output.emplace_back(message_item(reply.text));
  }
  for (const ToolCall& call : reply.calls) {
    output.emplace_back(call_item(call, kind_of(request, call)));
  }
  const Usage usage = usage_of(request, reply);
  return json::object{
      {"id", fresh_id("resp_")},
      {"object", "response"},
      {"created_at", unix_time()},
      {"status", "completed"},
      {"error", nullptr},
      {"incomplete_details", nullptr},
      {"model", request.model},
      {"output", output},
      {"parallel_tool_calls", true},
      {"store", false},
      {"tool_choice", "auto"},
      {"tools", json::array()},
      {"usage", json::object{{"input_tokens", usage.input},
                             {"input_tokens_details",
                              json::object{{"cached_tokens", 0}, {"cache_write_tokens", 0}}},
                             {"output_tokens", usage.output},
                             {"output_tokens_details", json::object{{"reasoning_tokens", 0}}},
                             {"total_tokens", usage.input + usage.output}}}};
}

/// Numbers the events of one response.
class EventWriter {
public:
  std::string write(const json::value& response) {
    json::object opening = response.as_object();
    opening["status"] = "in_progress";
    opening["output"] = json::array();
    opening["usage"] = nullptr;
    send("created", {{"response", opening}});
    send("in_progress", {{"response", opening}});
    std::size_t index = 0;
    for (const json::value& item : array_at(response, "output")) {
      send_item(index++, item);
    }
    send("completed", {{"response", response}});
    return std::move(events_);
  }

private:
  void send(const std::string& type, json::object data, const json::object& place = {}) {
    data["type"] = "response." + type;
    data["sequence_number"] = sequence_++;
    data.insert(place.begin(), place.end());
    events_ += named_event(data);
  }

  void send_item(std::size_t index, const json::value& item) {
    const std::string type = text_at(item, "type");
    const json::object place{{"item_id", item.at("id")}, {"output_index", index}};
    const auto open = [&](const char* key, const json::value& empty) {
      json::object opening = item.as_object();
      opening["status"] = "in_progress";
      opening[key] = empty;
      send("output_item.added", {{"output_index", index}, {"item", opening}});
    };
    if (type == "message") {
      open("content", json::array());
      send_text(text_at(array_at(item, "content").front(), "text"), place);
    } else if (type == "function_call") {
      open("arguments", "");
      send_pieces("function_call_arguments", text_at(item, "arguments"), place);
      send("function_call_arguments.done",
           {{"name", item.at("name")}, {"arguments", item.at("arguments")}}, place);
    } else if (type == "custom_tool_call") {
      open("input", "");
      send_pieces("custom_tool_call_input", text_at(item, "input"), place);
      send("custom_tool_call_input.done", {{"input", item.at("input")}}, place);
    } else {
      open("arguments", json::object());
    }
    send("output_item.done", {{"output_index", index}, {"item", item}});
  }

  void send_text(const std::string& text, json::object place) {
    place["content_index"] = 0;
    json::object text_place = place;
    text_place["logprobs"] = json::array();
    send("content_part.added", {{"part", text_part("")}}, place);
    send_pieces("output_text", text, text_place);
    send("output_text.done", {{"text", text}}, text_place);
    send("content_part.done", {{"part", text_part(text)}}, place);
  }

  void send_pieces(const std::string& subject, const std::string& text, const json::object& place) {
    for (const std::string& piece : stream_pieces(text)) {
      send(subject + ".delta", {{"delta", piece}}, place);
    }
  }

  std::string events_;
  std::size_t sequence_ = 0;
};

std::string encode_events(const ModelRequest& request, const ModelReply& reply) {
  return EventWriter().write(encode(request, reply));
}

} // namespace

// The limit on a name was 64 in 2025 (openai/codex issue 1289). Codex raised its own to 128 to
// match this API (issue 46188). No refusal of a repeated name is on record.
ModelApi openai_responses() {
  return {.id = "openai-responses",
          .title = "OpenAI Responses",
          .route = "/v1/responses",
          .max_tool_name_length = 128,
          .call_id_prefix = "call_",
          .decode = decode,
          .encode = encode,
          .encode_events = encode_events,
          .encode_error = openai_error};
}

} // namespace wfcore::codec
