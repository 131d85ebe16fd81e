#pragma once

#include <wfcore/harness.hpp>

/// OpenCode and its forks have one command line, one configuration format and one set of events.
class OpenCodeFamily : public wf::Harness {
public:
  wf::Json constraints() const override {
    return wf::Object{{"mcp", wf::Strings{"http", "sse", "stdio"}},
                      {"model_apis", wf::Strings{"openai-chat"}},
                      {"tool_prefix", ""},
                      {"tool_separator", "_"},
                      {"tool_name_punctuation", "_-"},
                      {"max_result_bytes", 51200},
                      {"max_shell_output_bytes", 51200},
                      {"skills_dir", config_dir() + "/skills"},
                      {"instructions_file", config_dir() + "/AGENTS.md"},
                      {"features", wf::Strings{"shell", "resume"}},
                      {"shortcomings", shortcomings()}};
  }

  wf::Launch launch(const wf::Turn& turn) const override {
    // Without a title it asks the model for one.
    wf::Strings argv = turn.program_with({"run", "--format", "json", "--title", "task"});
    if (turn.previous) {
      argv.insert(argv.end(), {"--session", wf::first_value(*turn.previous, "sessionID")});
    }
    wf::StringMap env{{variable_prefix_ + "CONFIG", turn.home + "/config.json"}};
    for (const char* part : {"MODELS_FETCH", "AUTOUPDATE", "LSP_DOWNLOAD", "DEFAULT_PLUGINS"}) {
      env[variable_prefix_ + "DISABLE_" + part] = "1";
    }
    // As an argument, the prompt would reach the model quoted and escaped.
    return {.argv = argv,
            .env = env,
            .files = {{"config.json", config(turn).dump()}},
            .input = turn.prompt};
  }

  wf::Phrase shell(const std::string& command) const override {
    return {.tool = "bash", .arguments = wf::Object{{"command", command}}};
  }

protected:
  OpenCodeFamily(std::string command, std::string variable_prefix)
      : command_(std::move(command)), variable_prefix_(std::move(variable_prefix)) {}

  virtual wf::Json shortcomings() const = 0;

  std::string config_dir() const { return ".config/" + command_; }

private:
  static wf::Json config(const wf::Turn& turn) {
    const wf::Json model = wf::Object{{"tool_call", true},
                                      {"limit", wf::Object{{"context", 200000}, {"output", 8000}}}};
    const wf::Json provider =
        wf::Object{{"npm", "@ai-sdk/openai-compatible"},
                   {"options", wf::Object{{"baseURL", turn.model_url}, {"apiKey", turn.token}}},
                   {"models", wf::Object{{"scripted", model}}}};
    const auto server = [&](const std::string& url) {
      return wf::Object{
          {"type", "remote"}, {"url", url}, {"oauth", false}, {"headers", turn.bearer_header()}};
    };
    return wf::Object{{"model", "local/scripted"},
                      {"permission", "allow"},
                      {"enabled_providers", wf::Strings{"local"}},
                      {"provider", wf::Object{{"local", provider}}},
                      {"mcp", turn.servers(server)}};
  }

  std::string command_;
  std::string variable_prefix_;
};
