#pragma once

#include "domain/tool_traffic.hpp"
#include "endpoints/http/server.hpp"
#include "endpoints/tools/call_stream.hpp"
#include "endpoints/tools/ledger.hpp"
#include "endpoints/tools/mcp_stateless_calls.hpp"

namespace wfcore {

/// The environment's tools as an MCP server over streamable HTTP, at /mcp. It keeps no sessions:
/// the episode's token already tells who calls.
class McpEndpoint {
public:
  McpEndpoint(HttpServer& server, Ledger& ledger, McpOptions options);

  /// Ends every wait for a client, so that the server can close.
  void close();
  McpTraffic traffic() const;

private:
  void post(const httplib::Request& request, httplib::Response& response);
  void post_stateless(const httplib::Request& request, const json::value& message,
                      httplib::Response& response);
  /// Adds what every result of the stateless revision carries.
  json::value stamped(json::value reply) const;
  json::object server_info() const;
  void greet(std::string_view revision);
  void count_message();
  void stream_call(const json::value& message, httplib::Response& response);
  /// The JSON-RPC response; null for a message that gets none.
  json::value answer(const json::value& message, const ClientChannel& client);
  json::value initialize(const json::value& params);
  json::value list_tools(const json::value& params);
  json::value call_tool(const json::value& params, const ClientChannel& client);

  Ledger& ledger_;
  McpOptions options_;
  ClientRequests client_requests_;
  mutable std::mutex mutex_;
  std::condition_variable closing_;
  bool closed_ = false;
  McpTraffic traffic_;
  StatelessCalls stateless_calls_; ///< Last, since its threads use the rest.
};

} // namespace wfcore
