#pragma once

#include <string>

namespace wfcore {

/// An MCP server on standard input and output: it copies bytes between those and the episode's
/// endpoint at `path`. Returns the exit status.
int relay_mcp(const std::string& token_file, int port, const std::string& path);

} // namespace wfcore
