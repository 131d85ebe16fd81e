#pragma once

// The routes by which commands in the sandbox reach the tools.

#include "endpoints/http/server.hpp"
#include "endpoints/tools/ledger.hpp"

namespace wfcore {

/// The text or else the structured content, then each other block as a line of JSON without its
/// binary data.
std::string printed_result(const ToolResult& result);

/// 200, or for an error the app's own status or else 400.
int http_status_of(const ToolResult& result);

/// POST /cli, whose body is a command line with a NUL after each word.
void serve_command_lines(HttpServer& server, Ledger& ledger);

/// POST /apps/APP/COMMAND, whose body is the arguments as JSON.
void serve_app_endpoints(HttpServer& server, Ledger& ledger);

} // namespace wfcore
