#pragma once

// A toolset whose tools belong to several MCP servers.

#include "domain/catalog.hpp"

namespace wfcore {

/// In the order of their tools. Empty if no tool names a server, so that all are the toolset's own.
Strings server_names(const Toolset& toolset);

/// One server's tools, instructions and capability. With an empty name, the whole toolset.
Toolset server_part(const Toolset& toolset, const std::string& server);

/// The name that a client sees: its server's own, unless all servers are served as one.
inline const std::string& name_on(const std::string& server, const OfferedTool& tool) {
  return server.empty() ? tool.name : tool.listed_name();
}

/// Whether a harness with these MCP transports can be given the servers.
bool serves_any_of(const Strings& transports);

} // namespace wfcore
