#include <wfcore/harness.hpp>

namespace {

class Reference : public wf::Harness {
public:
  static wf::Manifest manifest() {
    return {"reference", WFCORE_VERSION, "A small agent loop that ships with wfcore"};
  }

  explicit Reference(const wf::Config& config) : folder_(config.plugin_dir + "/reference") {}

  std::optional<wf::Package> package() const override {
    return wf::Package{"folder", folder_, WFCORE_VERSION, "reference-agent"};
  }

  wf::Json constraints() const override {
    return wf::Object{{"mcp", wf::Strings{"http", "stdio"}},
                      {"model_apis", wf::Strings{"openai-chat"}},
                      {"tool_prefix", "mcp__"},
                      {"tool_separator", "__"},
                      {"tool_name_punctuation", "_-"},
                      {"max_shell_output_bytes", 1 << 20},
                      {"attachments", wf::Strings{"*"}},
                      {"features", wf::Strings{"shell", "resume", "messages"}}};
  }

  wf::Launch launch(const wf::Turn& turn) const override {
    const std::string model = turn.model_or("gpt-5.5");
    wf::Strings arguments{turn.model_url};
    for (const wf::McpServer& server : turn.mcp_servers) {
      arguments.insert(
          arguments.end(),
          {server.name, server.by_stdio() ? wf::Json(server.command).dump() : server.url});
    }
    return {.argv = turn.program_with(arguments),
            .env = {{"WF_TOKEN", turn.token},
                    {"WF_MODEL", model},
                    {"WF_SESSION", turn.home + "/" + turn.conversation + ".json"},
                    {"WF_INPUT", turn.messages.empty() ? "text" : "messages"}},
            .input = turn.messages.empty() ? turn.prompt : wf::Json(turn.messages).dump(),
            .model = model};
  }

  wf::Phrase shell(const std::string& command) const override {
    return {.tool = "shell", .arguments = wf::Object{{"command", command}}};
  }

private:
  std::string folder_;
};

} // namespace

WF_PLUGIN(Reference)
