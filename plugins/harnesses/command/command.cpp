// Any program as a harness, with no C++: the matrix gives its command line and its constraints.

#include <wfcore/harness.hpp>

#include <filesystem>

namespace {

class Command : public wf::Harness {
public:
  static wf::Manifest manifest() {
    return {"command", WFCORE_VERSION, "Any program, described in the matrix",
            wf::Object{
                wf::required_setting("argv", "strings", "Its command line, run without a shell"),
                wf::setting("env", "table", "More variables"),
                wf::setting(
                    "folder", "path",
                    "A host folder, seen inside at $WF_FOLDER; '{folder}' in argv stands for it"),
                wf::setting("shell_tool", "string",
                            "Its tool that runs the argument 'command' in a shell")}};
  }

  explicit Command(const wf::Config& config)
      : settings_(config.settings), folder_(settings_["folder"].string_or()),
        shell_tool_(settings_["shell_tool"].string_or()) {
    if (settings_["argv"].strings().empty()) {
      throw wf::Error::bad_setting("argv", "'argv' is empty");
    }
    if (!folder_.empty() && !std::filesystem::is_directory(folder_)) {
      throw wf::Error::bad_setting("folder", folder_ + " is not a folder");
    }
  }

  std::optional<wf::Package> package() const override {
    return folder_.empty() ? std::nullopt : std::optional(wf::Package{"folder", folder_});
  }

  wf::Json constraints() const override {
    return wf::Object{{"mcp", wf::Strings{"http"}},
                      {"model_apis", wf::Strings{"openai-chat"}},
                      {"features", shell_tool_.empty() ? wf::Strings() : wf::Strings{"shell"}}};
  }

  wf::Launch launch(const wf::Turn& turn) const override {
    constexpr std::string_view placeholder = "{folder}";
    wf::Launch launch{.argv = settings_["argv"].strings(), .env = settings_["env"].string_map()};
    for (std::string& word : launch.argv) {
      if (const std::size_t at = word.find(placeholder);
          at != std::string::npos && !folder_.empty()) {
        word.replace(at, placeholder.size(), turn.package_dir);
      }
    }
    launch.env.insert({{"WF_PROMPT_FILE", turn.prompt_file},
                       {"WF_MODEL_URL", turn.model_url},
                       {"WF_TOKEN", turn.token},
                       {"WF_CONVERSATION", turn.conversation}});
    if (!turn.mcp_servers.empty()) {
      launch.env.insert({"WF_MCP_URL", turn.mcp_servers.front().url});
    }
    if (!folder_.empty()) {
      launch.env.insert({"WF_FOLDER", turn.package_dir});
    }
    return launch;
  }

  wf::Phrase shell(const std::string& command) const override {
    if (shell_tool_.empty()) {
      throw wf::Error::unsupported();
    }
    return {.tool = shell_tool_, .arguments = wf::Object{{"command", command}}};
  }

private:
  wf::Json settings_;
  std::string folder_;
  std::string shell_tool_;
};

} // namespace

WF_PLUGIN(Command)
