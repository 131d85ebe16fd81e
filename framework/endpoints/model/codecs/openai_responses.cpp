#include "endpoints/model/codecs/codec.hpp"

#include "base/text.hpp"
#include "endpoints/model/codecs/rules/rules.hpp"

namespace wfcore::codec {
namespace {

/// The API gives a harness's own tool search no name, so it goes by its type.
constexpr const char* search_tool = "tool_search";

struct DeclaredTool {
  ShownTool tool;
  bool deferred = false; ///< Hidden from the model until a tool search has found it.
  bool strict = false;
};

void collect_tools(const RequestField& list, const std::string& space,
                   std::vector<DeclaredTool>& tools) {
  for (const RequestField& tool : list.items()) {
    const std::string type = tool["type"].required().text();
    const auto add = [&](ToolName name, ToolKind kind) {
      tools.push_back({{std::move(name), tool["description"].text(), tool["parameters"].value(),
                        kind, tool.place()},
                       tool["defer_loading"].flag(),
                       tool["strict"].flag()});
    };
    if (type == "namespace") {
      if (!space.empty() || tool["name"].required().text().empty()) {
        tool.refuse("a namespace needs a name, and cannot lie in another");
      }
      collect_tools(tool["tools"].required(), tool["name"].text(), tools);
    } else if (type == search_tool && tool["execution"].value() == "client") {
      add({.name = search_tool}, ToolKind::search);
    } else if (type == "function" || type == "custom") {
      add({space, tool["name"].required().text()},
          type == "custom" ? ToolKind::freeform : ToolKind::function);
    }
  }
}

/// `found` says that a search gave the list. Two searches may find one tool, which is shown once.
void read_tools(const RequestField& list, bool found, ModelRequest& request) {
  std::vector<DeclaredTool> declared;
  collect_tools(list, "", declared);
  for (auto& [tool, deferred, strict] : declared) {
    check_tools(openai_responses(), {tool}, request.breaches);
    if (strict) {
      check_strict_schema(tool, only_warns, request.breaches);
    }
    if (found ? std::ranges::count(request.tools, tool.name, &ShownTool::name) == 0 : !deferred) {
      request.tools.push_back(std::move(tool));
    }
  }
}

/// One turn's reasoning, text and calls are separate items here, and one message everywhere else.
void add_call(const RequestField& item, std::string name, json::value arguments,
              ModelRequest& request) {
  ToolCall call{.id = item["call_id"].required().text(),
                .name = {item["namespace"].text(), std::move(name)},
                .arguments = std::move(arguments)};
  add_or_continue({.role = Role::assistant, .calls = {std::move(call)}, .place = item.place()},
                  request);
}

/// An output without `call_id` answers no call: Codex injects text that way.
void add_output(const RequestField& item, const RequestField& output, ModelRequest& request) {
  const RequestField id = item["call_id"];
  request.messages.push_back(
      read_content(id.absent() ? Role::user : Role::tool, output, item.place()));
  request.messages.back().call_id = id.text();
}

/// The work of hosted tools is left out.
void read_item(const RequestField& item, ModelRequest& request) {
  const std::string type = item["type"].text();
  const bool by_harness = item["execution"].value() == "client";
  if ((type.empty() || type == "message") && !is_item_reference(item.value())) {
    const Role role = speaker(item["role"]);
    add_or_continue(read_content(role, item["content"].required(), item.place()), request);
  } else if (type == "reasoning" && !item["encrypted_content"].text().empty()) {
    add_or_continue({.role = Role::assistant,
                     .signatures = {item["encrypted_content"].text()},
                     .place = item.place()},
                    request);
  } else if (type == "function_call") {
    add_call(item, item["name"].required().text(),
             parse_arguments(item["arguments"].required().text()), request);
  } else if (type == "custom_tool_call") {
    add_call(item, item["name"].required().text(), json::value(item["input"].required().text()),
             request);
  } else if (type == "function_call_output" || type == "custom_tool_call_output") {
    add_output(item, item["output"].required(), request);
  } else if (type == "tool_search_call" && by_harness) {
    add_call(item, search_tool, item["arguments"].value(), request);
  } else if (type == "tool_search_output" || type == "additional_tools") {
    read_tools(item["tools"].required(), true, request);
    if (by_harness) {
      const json::value listing = json::value(dump(item["tools"].value()));
      add_output(item, RequestField(listing), request);
    }
  }
}

ReasoningRequest reasoning_asked_in(const json::value& body) {
  const json::value& reasoning = field(body, "reasoning");
  const bool encrypted = has(strings_at(body, "include"), "reasoning.encrypted_content");
  return {.wanted = (encrypted || reasoning.is_object()) && field(reasoning, "effort") != "none",
          .with_text = !has({"", "none"}, text_at(reasoning, "summary")),
          .with_signature = encrypted};
}

ModelRequest decode(const json::value& value) {
  const RequestField body(value);
  ModelRequest request = start_request(body);
  request.forbids_tools = body["tool_choice"].value() == "none";
  request.reasoning = reasoning_asked_in(value);
  read_tools(body["tools"], false, request);
  if (!body["instructions"].absent()) {
    request.messages.push_back(read_content(Role::system, body["instructions"], "instructions"));
  }
  const RequestField input =
      body["previous_response_id"].absent() ? body["input"].required() : body["input"];
  if (input.value().is_string()) {
    request.messages.push_back(read_content(Role::user, input, "input"));
  } else {
    for (const RequestField& item : input.items()) {
      read_item(item, request);
    }
  }
  check_responses_request(body, request);
  return request;
}

json::object summary_part(std::string_view text) {
  return {{"type", "summary_text"}, {"text", text}};
}

json::object reasoning_item(const std::string& summary, const Strings& signatures) {
  json::object item{{"type", "reasoning"}, {"id", fresh_id("rs_")}, {"summary", json::array()}};
  if (!summary.empty()) {
    item["summary"].as_array().emplace_back(summary_part(summary));
  }
  if (!signatures.empty()) {
    item["encrypted_content"] = signatures.front();
  }
  return item;
}

json::object text_part(std::string_view text) {
  return {{"type", "output_text"},
          {"text", text},
          {"annotations", json::array()},
          {"logprobs", json::array()}};
}

/// A model that reasons says whether its text is the answer, or a remark on the way.
json::object message_item(const std::string& text, const ModelReply& reply) {
  json::object item{{"type", "message"},
                    {"id", fresh_id("msg_")},
                    {"status", "completed"},
                    {"role", "assistant"}};
  item["content"].emplace_array().emplace_back(text_part(text));
  if (reply.reasoning) {
    item["phase"] = reply.calls.empty() ? "final_answer" : "commentary";
  }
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
  if (reply.reasoning) {
    output.emplace_back(reasoning_item(*reply.reasoning, reply.signatures));
  }
  if (!reply.text.empty() || reply.calls.empty()) {
    output.emplace_back(message_item(reply.text, reply));
  }
  for (const ToolCall& call : reply.calls) {
    output.emplace_back(call_item(call, kind_of(request, call)));
  }
  if (!reply.text_after_calls.empty()) {
    output.emplace_back(message_item(reply.text_after_calls, reply));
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
    } else if (type == "reasoning") {
      open("summary", json::array());
      for (const json::value& part : array_at(item, "summary")) {
        send_summary(text_at(part, "text"), place);
      }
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

  void send_summary(const std::string& text, json::object place) {
    place["summary_index"] = 0;
    send("reasoning_summary_part.added", {{"part", summary_part("")}}, place);
    send_pieces("reasoning_summary_text", text, place);
    send("reasoning_summary_text.done", {{"text", text}}, place);
    send("reasoning_summary_part.done", {{"part", summary_part(text)}}, place);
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
          .encode_error = openai_error,
          .check_schema = check_responses_schema,
          .keep_alive = ": keep-alive\n\n"};
}

} // namespace wfcore::codec
