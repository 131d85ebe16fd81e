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

  explicit McpEnvironment(const wf::Config& config) : given_(config.settings) {}

  std::string probe() override {
    if (given_["url"].is_null() && given_["command"].is_null()) {
      throw Error::broken("no MCP server is named", "set `url` or `command` in [environment.mcp]");
    }
    settings();
    return {};
  }

  wf::Catalog catalog() override {
    Server server(settings(), {});
    wf::Catalog offered{given_["server"].string_or(usable_name(server.name())), server.tools(), {}};
    if (given_["tasks_file"].is_null()) {
      offered.tasks.push_back({"delivery", "Call no tool. Say that you are ready."});
      return offered;
    }
    Strings names;
    for (const wf::Tool& tool : offered.tools) {
      names.push_back(tool.name);
    }
    offered.tasks = read_tasks(given_["tasks_file"].string(), names, given_["url"].is_null());
    return offered;
  }

  std::unique_ptr<wf::Episode> open(const wf::Task& task, wf::Sandbox /*sandbox*/) override {
    return std::make_unique<ServerEpisode>(settings(), task.data);
  }

private:
  Settings settings() const {
    check_settings(given_);
    return resolve_settings(given_);
  }

  Json given_;
};

} // namespace
} // namespace mcp

WF_PLUGIN(mcp::McpEnvironment)
