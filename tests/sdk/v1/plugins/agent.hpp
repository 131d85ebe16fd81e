#pragma once

#include <wfcore/harness.hpp>

/// What the plain and the driven harness share: agent/agent.py, and how it starts.
template <class Base>
class PythonAgent : public Base {
public:
  explicit PythonAgent(const wf::Config& config) : folder_(config.plugin_dir + "/agent") {}

  std::optional<wf::Package> package() const override { return wf::Package{"folder", folder_}; }

  wf::Json constraints() const override {
    return wf::Object{{"mcp", wf::Strings{"http"}},
                      {"model_apis", wf::Strings{"openai-chat"}},
                      {"tool_prefix", "mcp__"},
                      {"tool_separator", "__"},
                      {"needs", wf::Strings{"host_usr"}}};
  }

  wf::Launch launch(const wf::Turn& turn) const override {
    const wf::Json servers = turn.servers([](const std::string& url) { return url; });
    const wf::Json settings = wf::Object{{"model_url", turn.model_url}, {"mcp_servers", servers}};
    return {.argv = {"python3", turn.package_dir + "/agent.py"},
            .env = {{"AGENT_TOKEN", turn.token}},
            .files = {{"agent.json", settings.dump()}},
            .input = turn.prompt};
  }

private:
  std::string folder_;
};
