#include "domain/tool_servers.hpp"

#include "base/text.hpp"

namespace wfcore {

Strings server_names(const Toolset& toolset) {
  Strings names;
  bool any_named = false;
  for (const OfferedTool& tool : toolset.tools) {
    any_named = any_named || !tool.server.empty();
    if (!has(names, toolset.server_of(tool))) {
      names.push_back(toolset.server_of(tool));
    }
  }
  return any_named ? names : Strings();
}

Toolset server_part(const Toolset& toolset, const std::string& server) {
  if (server.empty()) {
    return toolset;
  }
  Toolset part{server, {}};
  std::ranges::copy_if(toolset.tools, std::back_inserter(part.tools),
                       [&](const OfferedTool& tool) { return toolset.server_of(tool) == server; });
  if (const auto found = std::ranges::find(toolset.servers, server, &ToolServer::name);
      found != toolset.servers.end()) {
    part.instructions = found->instructions;
    part.may_change = found->may_change;
  }
  return part;
}

bool serves_any_of(const Strings& transports) {
  return has(transports, "http") || has(transports, "stdio");
}

} // namespace wfcore
