#pragma once

// MCP's stdio transport. The harness starts the guest's relay, which opens one connection and then
// only copies bytes. So the lines are read here.

#include "endpoints/tools/mcp_server.hpp"

namespace wfcore {

/// What the relay asks for in the header Upgrade of a GET.
inline constexpr const char* stdio_upgrade = "mcp-stdio";

/// Accepts the upgrade, and answers the messages on `socket` until the relay's input ends and
/// every call is answered. `bytes_held` counts the messages under way on all such connections.
void serve_stdio(McpServer& server, int socket, std::atomic<std::size_t>& bytes_held);

} // namespace wfcore
