#include "episode.hpp"

namespace mcp {
namespace {

/// The core looks for one text in what the model is told, so text blocks become one.
wf::ToolResult tool_result(const Json& result) {
  wf::ToolResult converted{.is_error = is_true(result["isError"])};
  for (const Json& block : items_of(result["content"])) {
    if (text_of(block["type"]) == "text") {
      converted.text += (converted.text.empty() ? "" : "\n") + text_of(block["text"]);
    } else {
      converted.content.push_back(block);
    }
  }
  if (converted.text.empty() && !result["structuredContent"].is_null()) {
    converted.text = result["structuredContent"].dump();
  }
  if (!converted.content.empty() && !converted.text.empty()) {
    converted.content.emplace(converted.content.begin(),
                              Object{{"type", "text"}, {"text", converted.text}});
  }
  return converted;
}

/// The text, then the other blocks as JSON.
std::string searchable(const Json& result) {
  const wf::ToolResult converted = tool_result(result);
  std::string text = converted.text;
  for (const Json& block : converted.content) {
    if (text_of(block["type"]) != "text") {
      text += "\n" + block.dump();
    }
  }
  return text;
}

/// Empty if the result is as expected.
std::string shortfall(const Json& expected, const Json& result) {
  const std::string tool = expected["tool"].string();
  const std::string text = searchable(result);
  if (is_true(result["isError"]) != is_true(expected["is_error"])) {
    return tool + (is_true(result["isError"]) ? " failed: " : " did not fail: ") + quote(text);
  }
  for (const std::string& part : expected["expect"].strings()) {
    if (text.find(part) == std::string::npos) {
      return "the result of " + tool + " lacks " + quote(part) + ": " + quote(text);
    }
  }
  return {};
}

/// Any call of the tool will do, since a live model may take another way to the same result.
std::string shortfall_of_all(const Json& expected, const Array& results) {
  std::string why = expected["tool"].string() + " was never called";
  for (auto result = results.begin(); result != results.end() && !why.empty(); ++result) {
    why = shortfall(expected, *result);
  }
  return why;
}

} // namespace

wf::ToolResult ServerEpisode::pass_on(const std::string& tool, const Json& arguments,
                                      const wf::Client* client) {
  return tool_result(results_[tool].emplace_back(server_.call(tool, arguments, client)));
}

wf::Verdict ServerEpisode::verify(const Array& /*calls*/) {
  Array met;
  Array checked;
  std::string detail;
  const auto note = [&](const std::string& why) {
    met.emplace_back(why.empty());
    detail = detail.empty() ? why : detail;
  };
  for (const Json& expected : items_of(task_["calls"])) {
    if (!expected["expect"].is_null()) {
      note(shortfall_of_all(expected, results_[expected["tool"].string()]));
    }
  }
  for (const Json& check : items_of(task_["checks"])) {
    const Json result = server_.call(check["tool"].string(), check["arguments"], nullptr);
    note(shortfall(check, result));
    checked.emplace_back(searchable(result));
  }
  return {detail.empty() ? 1.0 : 0.0, Object{{"met", met}, {"checked", checked}}, detail};
}

} // namespace mcp
