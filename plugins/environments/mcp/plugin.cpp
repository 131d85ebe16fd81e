#include "episode.hpp"
#include "task_file.hpp"

namespace mcp {
namespace {

/// Harnesses build tool names from it: "mcp-servers/everything" becomes "everything".
std::string usable_name(const std::string& reported) {
  std::string name = reported.substr(reported.rfind('/') + 1);
  std::replace_if(
      name.begin(), name.end(), [](unsigned char letter) { return std::isalnum(letter) == 0; },
      '_');
  return name.empty() ? "server" : name;
}

class McpEnvironment : public wf::Environment {
public:
  static wf::Manifest manifest() {
    return {"mcp", WFCORE_VERSION, "Any MCP server, by URL or command, with tasks in TOML",
            declared_settings()};
  }

  explicit McpEnvironment(const wf::Config& config)
      : given_(config.settings), hidden_paths_(config.hidden_paths) {}

  wf::Json constraints() const override { return wf::Object{{"outside_effects", true}}; }

  std::string probe() override {
    if (given_["url"].is_null() && given_["command"].is_null()) {
      throw Error::broken("no MCP server is named", "set `url` or `command` in [environment.mcp]");
    }
    settings();
    return {};
  }

  wf::Catalog catalog() override {
    const Server server(settings(), {});
    wf::Catalog offered{.server = given_["server"].string_or(usable_name(server.name())),
                        .tools = server.tools(),
                        .tasks = {{"delivery", "Call no tool. Say that you are ready."}},
                        .instructions = server.instructions(),
                        .may_change = server.tools_may_change()};
    if (!given_["tasks_file"].is_null()) {
      offered.tasks =
          read_tasks(given_["tasks_file"].string(),
                     {server.tool_names(), offered.may_change, given_["url"].is_null()});
    }
    return offered;
  }

  std::unique_ptr<wf::Episode> open(const wf::Task& task, wf::Sandbox sandbox) override {
    return open_with(task, sandbox, false);
  }

  std::unique_ptr<wf::Episode> open_with(const wf::Task& task, wf::Sandbox /*sandbox*/,
                                         bool live_model) override {
    Settings chosen = settings();
    chosen.sandboxed = live_model && !is_true(given_["on_host"]);
    chosen.private_paths = hidden_paths_;
    chosen.private_paths.push_back(given_["tasks_file"].string_or());
    return std::make_unique<ServerEpisode>(std::move(chosen), task.data);
  }

private:
  Settings settings() const {
    check_settings(given_);
    return resolve_settings(given_);
  }

  Json given_;
  Strings hidden_paths_;
};

} // namespace
} // namespace mcp

WF_PLUGIN(mcp::McpEnvironment)
