// A harness only describes an agent program. wfcore installs it and runs it in the sandbox.

#include <wfcore/harness.hpp>

namespace {

class Agent : public wf::Harness {
public:
  static wf::Manifest manifest() {
    return {"my-plugin", "0.1.0", "A small agent loop in Python",
            wf::Object{wf::model_setting("gpt-5.5")}};
  }

  explicit Agent(const wf::Config& config)
      : folder_(config.plugin_dir + "/my-plugin"), model_(config.settings["model"].string()) {}

  /// For a published agent: {"npm", "PACKAGE", "1.2.3", "PROGRAM", "18"}, or "pypi" likewise.
  std::optional<wf::Package> package() const override { return wf::Package{"folder", folder_}; }

  /// What the agent speaks, and how it names a tool to the model.
  wf::Json constraints() const override {
    return wf::Object{{"mcp", wf::Strings{"http"}},
                      {"model_apis", wf::Strings{"openai-chat"}},
                      {"tool_prefix", "mcp__"},
                      {"tool_separator", "__"},
                      // For python3. A package from npm or PyPI brings its own interpreter.
                      {"needs", wf::Strings{"host_usr"}}};
  }

  /// A published agent starts with turn.program_with({ARGUMENT...}).
  wf::Launch launch(const wf::Turn& turn) const override {
    wf::StringMap servers;
    for (const wf::McpServer& server : turn.mcp_servers) {
      servers[server.name] = server.url;
    }
    const std::string model = turn.model_or(model_);
    const wf::Json settings =
        wf::Object{{"model", model}, {"model_url", turn.model_url}, {"mcp_servers", servers}};
    return {.argv = {"python3", turn.package_dir + "/agent.py"},
            .env = {{"AGENT_TOKEN", turn.token}},
            .files = {{"agent.json", settings.dump()}},
            .input = turn.prompt,
            .model = model};
  }

private:
  std::string folder_;
  std::string model_;
};

} // namespace

WF_PLUGIN(Agent)
