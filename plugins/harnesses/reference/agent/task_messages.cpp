#include "task_messages.hpp"

namespace agent {
namespace {

std::string member_text(const json::value& holder, const char* key) {
  return std::string(holder.at(key).as_string());
}

json::object attachment_part(const json::value& file) {
  const std::string type = member_text(file, "media_type");
  const std::string data = member_text(file, "data");
  const std::string address =
      data.empty() ? member_text(file, "url") : "data:" + type + ";base64," + data;
  if (type.starts_with("image/")) {
    return {{"type", "image_url"}, {"image_url", json::object{{"url", address}}}};
  }
  if (!data.empty() && (type == "audio/wav" || type == "audio/mpeg")) {
    const json::object sound{{"data", data}, {"format", type == "audio/wav" ? "wav" : "mp3"}};
    return {{"type", "input_audio"}, {"input_audio", sound}};
  }
  const std::string name = member_text(file, "name");
  const json::object document{{"filename", name.empty() ? "attachment" : name},
                              {"file_data", address}};
  return {{"type", "file"}, {"file", document}};
}

} // namespace

json::object chat_message(const json::value& message,
                          const std::function<std::string(const std::string&)>& shown_name) {
  json::object chat{{"role", message.at("role")}, {"content", message.at("text")}};
  if (const json::array& files = message.at("attachments").as_array(); !files.empty()) {
    json::array& parts = chat["content"].emplace_array();
    parts.push_back(json::object{{"type", "text"}, {"text", message.at("text")}});
    for (const json::value& file : files) {
      parts.push_back(attachment_part(file));
    }
  }
  json::array calls;
  for (const json::value& call : message.at("calls").as_array()) {
    const json::object function{{"name", shown_name(member_text(call, "tool"))},
                                {"arguments", call.at("arguments")}};
    calls.push_back(
        json::object{{"id", call.at("id")}, {"type", "function"}, {"function", function}});
  }
  if (!calls.empty()) {
    chat["tool_calls"] = std::move(calls);
  }
  if (message.at("role") == "tool") {
    chat["tool_call_id"] = message.at("call_id");
  }
  return chat;
}

} // namespace agent
