#pragma once

#include "channel.hpp"

#include <memory>

namespace agent {

/// Starts an MCP server, whose messages are lines on its standard input and output. `command` is a
/// JSON array of its words.
std::unique_ptr<Channel> start_stdio_server(const std::string& command);

} // namespace agent
