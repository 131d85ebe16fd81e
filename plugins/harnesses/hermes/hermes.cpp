#include <wfcore/harness.hpp>

namespace {

class Hermes : public wf::Harness {
public:
  static wf::Manifest manifest() {
    return {
        "hermes", WFCORE_VERSION, "Hermes Agent, from PyPI",
        wf::Object{
            wf::setting("version", "string", "The release of hermes-agent", "0.19.0"),
            wf::setting("extras", "strings", "Its extras; MCP needs 'mcp'", wf::Strings{"mcp"}),
            wf::setting("toolsets", "strings", "The toolsets to enable; 'no_mcp' turns MCP off")}};
  }

  explicit Hermes(const wf::Config& config) : settings_(config.settings) {}

  std::optional<wf::Package> package() const override {
    return wf::Package{"pypi",   "hermes-agent", version(),
                       "hermes", "3.11",         settings_["extras"].strings()};
  }

  wf::Json constraints() const override {
    const char* joint = wf::version_before(version(), "0.19") ? "_" : "__";
    return wf::Object{{"mcp", wf::Strings{"http", "sse", "stdio"}},
                      {"model_apis", wf::Strings{"openai-chat"}},
                      {"tool_prefix", std::string("mcp") + joint},
                      {"tool_separator", joint},
                      {"tool_name_punctuation", "_"},
                      {"max_result_bytes", 99000},
                      {"max_shell_output_bytes", 49000},
                      {"features", wf::Strings{"shell"}}};
  }

  wf::Launch launch(const wf::Turn& turn) const override {
    // With "=", so that a prompt may begin with a dash.
    return {.argv = turn.program_with({"chat", "--query=" + turn.prompt, "-Q", "--yolo"}),
            .env = {{"HERMES_HOME", turn.home + "/.hermes"}},
            .files = {{".hermes/config.yaml", config(turn).dump()}}}; // JSON is YAML
  }

  wf::Phrase shell(const std::string& command) const override {
    return {.tool = "terminal", .arguments = wf::Object{{"command", command}}};
  }

private:
  const std::string& version() const { return settings_["version"].string(); }

  wf::Json config(const wf::Turn& turn) const {
    wf::Json servers = wf::Object{};
    for (const wf::McpServer& server : turn.mcp_servers) {
      servers.set(server.name, wf::Object{{"url", server.url}, {"headers", turn.bearer_header()}});
    }
    const wf::Json off = wf::Object{{"enabled", false}};
    wf::Json config = wf::Object{
        {"model", wf::Object{{"provider", "custom"},
                             {"base_url", turn.model_url},
                             {"default", "scripted"},
                             {"api_key", turn.token},
                             {"context_length", 1000000}}},
        {"agent", wf::Object{{"max_turns", 10000}}},
        {"mcp_servers", servers},
        // By default Hermes waits 1.5 s for its servers, then goes on without their tools.
        {"mcp_discovery_timeout", 60},
        {"tools", wf::Object{{"tool_search", wf::Object{{"enabled", "off"}}}}},
        {"memory", wf::Object{{"memory_enabled", false}, {"user_profile_enabled", false}}},
        {"compression", off},
        {"terminal", wf::Object{{"backend", "local"}}},
        // These would download something.
        {"model_catalog", off},
        {"security", wf::Object{{"tirith_enabled", false}, {"allow_lazy_installs", false}}}};
    if (!settings_["toolsets"].is_null()) {
      config.set("platform_toolsets", wf::Object{{"cli", settings_["toolsets"]}});
    }
    return config;
  }

  wf::Json settings_;
};

} // namespace

WF_PLUGIN(Hermes)
