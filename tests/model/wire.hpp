#pragma once

// Short ways to look at what a codec reads and writes.

#include "endpoints/model/codecs/api.hpp"
#include "kit/kit.hpp"

namespace wfcore::test {

inline const ModelApi& api_named(std::string_view id) {
  const ModelApi* api = find_model_api(id);
  REQUIRE(api != nullptr);
  return *api;
}

/// Why the API refuses a body: for its shape, or by one of its rules.
inline std::string refusal_of(const ModelApi& api, std::string_view body) {
  try {
    const auto refusal = refusal_of(api.decode(parse_json(body)));
    REQUIRE(refusal);
    return refusal->message;
  } catch (const Error& error) {
    CHECK(error.status == WF_BAD_INPUT);
    return error.what();
  }
}

inline std::optional<std::string> names_problem(const ModelApi& api,
                                                const std::vector<ShownTool>& tools) {
  const RuleBreaches breaches = breaches_of_tools(api, tools);
  return breaches.empty() ? std::nullopt : std::optional(breaches.front().message);
}

/// A line for each message: "assistant: TEXT <ID NAME ARGUMENTS>" or "tool ID: TEXT".
inline Strings transcript(const ModelRequest& request) {
  const Strings roles{"system", "user", "assistant", "tool "};
  Strings lines;
  for (const Message& message : request.messages) {
    std::string line =
        roles.at(static_cast<std::size_t>(message.role)) + message.call_id + ": " + message.text;
    for (const ToolCall& call : message.calls) {
      line += fmt::format("<{} {} {}>", call.id, call.name.text(), dump(call.arguments));
    }
    lines.push_back(line);
  }
  return lines;
}

inline Strings tool_names(const ModelRequest& request) {
  Strings names;
  for (const ShownTool& tool : request.tools) {
    names.push_back(tool.name.text());
  }
  return names;
}

/// The JSON data of a stream's events. A named event must repeat its name as its type.
inline std::vector<json::value> events_of(const std::string& stream) {
  CHECK(stream.ends_with("\n\n"));
  std::vector<json::value> events;
  std::string name;
  for (const std::string_view line : split_lines(stream)) {
    if (line.starts_with("event: ")) {
      name = line.substr(7);
    } else if (line.starts_with("data: {")) {
      events.push_back(parse_json(line.substr(6)));
      CHECK(text_at(events.back(), "type") == name);
    }
  }
  return events;
}

/// The types in order, with each run of one type given once.
inline Strings event_types(const std::vector<json::value>& events) {
  Strings types;
  for (const json::value& event : events) {
    types.push_back(text_at(event, "type"));
  }
  types.erase(std::unique(types.begin(), types.end()), types.end());
  return types;
}

/// Joins the strings at a JSON pointer, as a client joins a stream's pieces.
inline std::string joined(const std::vector<json::value>& events, std::string_view pointer) {
  std::string text;
  for (const json::value& event : events) {
    boost::system::error_code absent;
    const json::value* piece = event.find_pointer(pointer, absent);
    text += piece != nullptr && piece->is_string() ? std::string(piece->get_string()) : "";
  }
  return text;
}

/// Long enough for several pieces, with characters of several bytes across the cuts.
inline constexpr const char* long_text =
    "Done: 日本語のテキスト 🙂🙂🙂🙂 \"quoted\"\n\ndata: not an event";

inline ModelReply reply_with_calls() {
  return {.text = long_text,
          .calls = {{"c1", {.name = "send"}, json::object{{"body", long_text}}},
                    {"c2", {.name = "list"}, json::object()}}};
}

} // namespace wfcore::test
