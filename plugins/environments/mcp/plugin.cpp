#include "episode.hpp"
#include "task_file.hpp"

namespace mcp {
namespace {

class McpEnvironment : public wf::Environment {
public:
  static wf::Manifest manifest() {
    return {"mcp", WFCORE_VERSION, "Any MCP servers, by file, URL or command, with tasks in TOML",
            declared_settings()};
  }

  explicit McpEnvironment(const wf::Config& config)
      : given_(config.settings), hidden_paths_(config.hidden_paths),
        live_model_(config.live_model) {}

  wf::Json constraints() const override { return wf::Object{{"outside_effects", true}}; }

  wf::Json describe() const override {
    Json description = Environment::describe();
    if (!given_["config"].is_null()) {
      Settings resolved = resolve_settings(given_);
      std::erase(resolved.private_paths, "");
      description.set("secrets", resolved.secrets);
      description.set("inputs", resolved.private_paths);
    }
    return description;
  }

  std::string probe() override {
    if (given_["url"].is_null() && given_["command"].is_null() && given_["config"].is_null()) {
      throw Error::broken("no MCP server is named",
                          "set `config`, `url` or `command` in [environment.mcp]");
    }
    resolve_settings(given_);
    return {};
  }

  wf::Catalog catalog() override {
    const Settings chosen = settings(false);
    const auto tasks = [&](const ServerGroup* servers) -> std::vector<wf::Task> {
      if (given_["tasks_file"].is_null()) {
        return {{"delivery", "Call no tool. Say that you are ready."}};
      }
      return read_tasks(given_["tasks_file"].string(), chosen.has_command(), servers);
    };
    // A server may not start without what a task prepares, such as a repository.
    RunningServers running(chosen, tasks(nullptr).front().data, true);
    wf::Catalog offered = running.group().catalog();
    offered.tasks = tasks(&running.group());
    return offered;
  }

  std::unique_ptr<wf::Episode> open(const wf::Task& task, wf::Sandbox sandbox) override {
    return open_with(task, sandbox, false);
  }

  std::unique_ptr<wf::Episode> open_with(const wf::Task& task, wf::Sandbox /*sandbox*/,
                                         bool live_model) override {
    return std::make_unique<ServerEpisode>(settings(live_model), task.data);
  }

private:
  /// With a live model anywhere in the matrix, the plan and the scripted episodes must find the
  /// servers as that model will.
  Settings settings(bool live_model) const {
    Settings chosen = resolve_settings(given_);
    chosen.sandboxed = (live_model || live_model_) && !chosen.on_host;
    chosen.private_paths.insert(chosen.private_paths.end(), hidden_paths_.begin(),
                                hidden_paths_.end());
    return chosen;
  }

  Json given_;
  Strings hidden_paths_;
  bool live_model_;
};

} // namespace
} // namespace mcp

WF_PLUGIN(mcp::McpEnvironment)
