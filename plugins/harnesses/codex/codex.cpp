#include <wfcore/harness.hpp>

namespace {

/// A JSON string is a TOML string too.
std::string toml_string(const std::string& text) {
  return wf::Json(text).dump();
}

class Codex : public wf::Harness {
public:
  static wf::Manifest manifest() {
    return {"codex", WFCORE_VERSION, "Codex CLI, from npm",
            wf::Object{
                wf::setting("version", "string", "The release of @openai/codex", "0.177.4"),
                wf::setting("config", "strings", "KEY=VALUE overrides, each passed with -c"),
                wf::setting("tool_search", "boolean", "Hide MCP tools behind tool_search", false)}};
  }

  explicit Codex(const wf::Config& config) : settings_(config.settings) {}

  std::optional<wf::Package> package() const override {
    return wf::Package{"npm", "@openai/codex", settings_["version"].string(), "codex", "16"};
  }

  wf::Json constraints() const override {
    wf::Strings features{"shell", "resume"};
    if (searches()) {
      features.emplace_back("tool_search");
    }
    return wf::Object{
        {"mcp", wf::Strings{"http", "stdio"}},
        {"model_apis", wf::Strings{"openai-responses"}},
        {"tool_prefix", "mcp__"},
        {"tool_namespace", true},
        {"tool_name_punctuation", "_"},
        // Its limit is 128 with the namespace and "__", so this is exact for a server of 5 letters.
        {"tool_name_max_length", 116},
        {"tool_name_overflow", "hashed"},
        {"max_result_bytes", 11900},
        {"max_shell_output_bytes", 9900},
        {"skills_dir", ".agents/skills"},
        {"instructions_file", ".codex/AGENTS.md"},
        {"shortcomings", shortcomings()},
        {"features", features}};
  }

  wf::Launch launch(const wf::Turn& turn) const override {
    wf::Strings argv = turn.program_with(
        {"exec", "--json", "--skip-git-repo-check", "--dangerously-bypass-approvals-and-sandbox"});
    for (const std::string& pair : settings_["config"].strings()) {
      argv.insert(argv.end(), {"-c", pair});
    }
    if (turn.previous) {
      argv.insert(argv.end(), {"resume", wf::first_value(*turn.previous, "thread_id")});
    }
    argv.emplace_back("-");
    return {.argv = argv,
            .env = {{"WF_TOKEN", turn.token}},
            .files = {{".codex/config.toml", config(turn)}},
            .input = turn.prompt};
  }

  wf::Phrase shell(const std::string& command) const override {
    return {.tool = "exec_command", .arguments = wf::Object{{"cmd", command}}};
  }

  wf::Phrase search(const wf::HiddenTool& wanted) const override {
    return {.tool = "tool_search",
            .arguments = wf::Object{{"query", wanted.tool + " " + wanted.description}}};
  }

private:
  static wf::StringMap shortcomings() {
    return {{"context.skill", "0.177.4 lists a skill by name and path, without its description"},
            {"faults.empty-answer", "0.177.4 takes an empty answer for success"}};
  }

  bool searches() const { return settings_["tool_search"].boolean(); }

  std::string config(const wf::Turn& turn) const {
    // Codex hides tools only from a model that it knows to be able to search.
    std::string text = "model = " + toml_string(searches() ? "gpt-5.5" : "scripted") + R"(
model_provider = "local"
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false

[model_providers.local]
name = "local"
env_key = "WF_TOKEN"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
base_url = )" + toml_string(turn.model_url) +
                       "\n";
    for (const wf::McpServer& server : turn.mcp_servers) {
      // Unless a server is required, Codex waits about a second and goes on without its tools.
      text += "\n[mcp_servers." + toml_string(server.name) + "]\nurl = " + toml_string(server.url) +
              "\nbearer_token_env_var = \"WF_TOKEN\"\nrequired = true\n";
    }
    return text;
  }

  wf::Json settings_;
};

} // namespace

WF_PLUGIN(Codex)
