#pragma once

// Drives the built plugin through its ABI, as an episode does.

#include "episode/environment_session.hpp"
#include "kit/kit.hpp"

namespace wfcore::test {

inline fs::path mcp_tests_dir() {
  return source_dir() / "tests/plugins/mcp";
}

/// The settings that start rich_server.py on stdio.
inline json::object rich_server(const Strings& habits = {},
                                const fs::path& folder = mcp_tests_dir()) {
  Strings command{"/usr/bin/python3", "-B", "{folder}/rich_server.py"};
  command.insert(command.end(), habits.begin(), habits.end());
  return {{"folder", folder.string()}, {"command", to_json(command)}};
}

/// The first task of the environment with these settings, open.
class McpEpisode {
public:
  explicit McpEpisode(json::object settings, bool live_model = false)
      : plugin_(config_of(std::move(settings))),
        catalog(checked_catalog(plugin_.call("catalog", plugin_.library().environment.catalog))),
        session(plugin_, catalog.tasks.at(0), unstarted_,
                live_model ? Player::live_model : Player::solution) {}

  ToolResult call(const std::string& tool, const json::object& arguments = {}) {
    return session.call(tool, arguments, no_client);
  }

private:
  static PluginConfig config_of(json::object settings) {
    settings.emplace("timeout_seconds", 30);
    return {MCP_PLUGIN, std::move(settings)};
  }

  Instance plugin_;
  Sandbox unstarted_{nullptr, {}};

public:
  Catalog catalog;
  EnvironmentSession session;
};

} // namespace wfcore::test
