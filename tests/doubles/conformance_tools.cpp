// The fixed tools that the MCP conformance suite calls.

#include <wfcore/environment.hpp>

namespace {

wf::Json text_block(const char* text) {
  return wf::Object{{"type", "text"}, {"text", text}};
}

wf::Json media_block(const char* type, const char* mime_type) {
  return wf::Object{{"type", type}, {"data", "AAAA"}, {"mimeType", mime_type}};
}

wf::Json resource_block() {
  return wf::Object{
      {"type", "resource"},
      {"resource",
       wf::Object{{"uri", "test://note"}, {"mimeType", "text/plain"}, {"text", "A note."}}}};
}

class Tools : public wf::Episode {
public:
  wf::ToolResult call(const std::string& tool, const wf::Json& /*arguments*/) override {
    if (tool == "test_image_content") {
      return {.content = {media_block("image", "image/png")}};
    }
    if (tool == "test_audio_content") {
      return {.content = {media_block("audio", "audio/wav")}};
    }
    if (tool == "test_embedded_resource") {
      return {.content = {resource_block()}};
    }
    if (tool == "test_multiple_content_types") {
      return {.content = {text_block("Three blocks."), media_block("image", "image/png"),
                          resource_block()}};
    }
    return {"Some text.", tool == "test_error_handling"};
  }

  wf::ToolResult call_with(const std::string& tool, const wf::Json& arguments,
                           wf::Client client) override {
    try {
      return talk(tool, arguments, client);
    } catch (const wf::Error& refusal) {
      return {refusal.what(), true};
    }
  }

  wf::ToolResult talk(const std::string& tool, const wf::Json& arguments, wf::Client client) {
    for (const int progress : {0, 50, 100}) {
      if (tool == "test_tool_with_logging" || tool == "test_logging_tool") {
        client.send("notifications/message", wf::Object{{"level", "info"}, {"data", "Working."}});
      } else if (tool == "test_tool_with_progress") {
        client.send("notifications/progress", wf::Object{{"progress", progress}, {"total", 100}});
        // The TypeScript client drops progress that it reads together with the result.
        client.send("ping", wf::Object{});
      }
    }
    if (tool.ends_with("_sampling") || tool == "test_missing_capability") {
      const wf::Json message = wf::Object{{"role", "user"}, {"content", text_block("A question.")}};
      return {client
                  .send("sampling/createMessage",
                        wf::Object{{"messages", wf::Array{message}}, {"maxTokens", 100}})
                  .dump()};
    }
    if (tool.ends_with("_elicitation")) {
      const wf::Json schema =
          wf::parse_json(R"({"type": "object", "properties": {"username": {"type": "string"}}})");
      return {client
                  .send("elicitation/create",
                        wf::Object{{"message", arguments["message"].string_or("Who?")},
                                   {"requestedSchema", schema}})
                  .dump()};
    }
    return call(tool, arguments);
  }

  wf::Verdict verify(const wf::Array& /*calls*/) override { return {}; }
};

class ConformanceTools : public wf::Environment {
public:
  static wf::Manifest manifest() { return {"conformance-tools", "1", "The suite's fixed tools"}; }

  wf::Catalog catalog() override {
    wf::Catalog catalog{"conformance", {}, {{"suite", "Run the suite."}}};
    for (const std::string name :
         {"simple_text", "image_content", "audio_content", "embedded_resource",
          "multiple_content_types", "error_handling", "tool_with_logging", "tool_with_progress",
          "sampling", "elicitation", "logging_tool", "missing_capability", "streaming_elicitation",
          "input_required_result_sampling"}) {
      catalog.tools.push_back({"test_" + name, "For " + name, wf::Object{{"type", "object"}}});
    }
    catalog.tools.push_back(
        {"test_custom_headers", "For x-mcp-header", wf::parse_json(R"({"type": "object",
        "properties": {"region": {"type": "string", "x-mcp-header": "Region"}}})")});
    return catalog;
  }

  std::unique_ptr<wf::Episode> open(const wf::Task& /*task*/, wf::Sandbox /*sandbox*/) override {
    return std::make_unique<Tools>();
  }
};

} // namespace

WF_PLUGIN(ConformanceTools)
