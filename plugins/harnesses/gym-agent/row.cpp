#include "row.hpp"

#include "common/lenient.hpp"
#include "common/text.hpp"

namespace gym_agent {
namespace {

using common::items_of;
using common::text_of;

wf::Json part_of(const wf::Json& file) {
  const std::string type = text_of(file["media_type"]);
  const std::string url = text_of(file["url"]);
  const std::string place = url.empty() ? "data:" + type + ";base64," + text_of(file["data"]) : url;
  if (type.starts_with("image/")) {
    return wf::Object{{"type", "input_image"}, {"image_url", place}, {"detail", "auto"}};
  }
  return wf::Object{{"type", "input_file"},
                    {url.empty() ? "file_data" : "file_url", place},
                    {"filename", text_of(file["name"])}};
}

/// Adds the items of the Responses API for one of Turn::messages.
void add_items(const wf::Json& message, wf::Array& input) {
  const std::string text = text_of(message["text"]);
  if (text_of(message["role"]) == "tool") {
    input.emplace_back(wf::Object{
        {"type", "function_call_output"}, {"call_id", message["call_id"]}, {"output", text}});
    return;
  }
  wf::Array parts{wf::Json(wf::Object{{"type", "input_text"}, {"text", text}})};
  for (const wf::Json& file : items_of(message["attachments"])) {
    parts.push_back(part_of(file));
  }
  if (!text.empty() || parts.size() > 1) {
    input.emplace_back(
        wf::Object{{"role", message["role"]},
                   {"content", parts.size() > 1 ? wf::Json(parts) : wf::Json(text)}});
  }
  for (const wf::Json& call : items_of(message["calls"])) {
    input.emplace_back(wf::Object{{"type", "function_call"},
                                  {"call_id", call["id"]},
                                  {"name", call["tool"]},
                                  {"arguments", call["arguments"]}});
  }
}

wf::Array input_of(const wf::Turn& turn) {
  wf::Array input;
  for (const wf::Json& message : turn.messages) {
    add_items(message, input);
  }
  if (input.empty()) {
    add_items(wf::Object{{"role", "user"}, {"text", turn.prompt}}, input);
  }
  return input;
}

/// A tool that the row defines keeps the row's words, `strict` among them.
wf::Array tools_of(const wf::DrivenTurn& turn, const wf::Array& of_row) {
  wf::Array tools;
  for (const wf::Json& tool : items_of(turn.tools)) {
    const auto own = std::ranges::find_if(of_row, [&](const wf::Json& other) {
      return text_of(other["name"]) == tool["name"].string();
    });
    tools.push_back(own != of_row.end() ? *own
                                        : wf::Object{{"type", "function"},
                                                     {"name", tool["name"]},
                                                     {"description", tool["description"]},
                                                     {"parameters", tool["input_schema"]},
                                                     {"strict", false}});
  }
  return tools;
}

} // namespace

wf::Json row_of(const wf::DrivenTurn& turn, const std::string& model, const wf::Strings& omitted) {
  wf::Json row = common::json_or_null(text_of(turn.task["data"]["row"]));
  const bool is_own = row["responses_create_params"].is_object();
  if (!is_own) {
    row = wf::Object{{"task_id", turn.task["id"]}, {"responses_create_params", wf::Object{}}};
  }
  wf::Json params = row["responses_create_params"];
  params.set("model", model); // Gym's model server would add it.
  params.set("input", input_of(turn));
  // A row without tools is for a server that lists them by MCP, and an agent gets them no other
  // way.
  if (const wf::Array own = items_of(params["tools"]); !is_own || !own.empty()) {
    params.set("tools", tools_of(turn, own));
  }
  wf::Object kept = params.object();
  std::erase_if(kept, [&](const wf::Member& member) {
    // The prompt has the instructions in it.
    return member.key == "instructions" || common::has(omitted, member.key);
  });
  row.set("responses_create_params", std::move(kept));
  return row;
}

} // namespace gym_agent
