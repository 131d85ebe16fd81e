#pragma once

#include "domain/tool_traffic.hpp"
#include "endpoints/http/server.hpp"
#include "endpoints/tools/call_stream.hpp"
#include "endpoints/tools/ledger.hpp"
#include "endpoints/tools/mcp_stateless_calls.hpp"
#include "endpoints/tools/mcp_streams.hpp"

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
  void get(const httplib::Request& request, httplib::Response& response);
  void post(const httplib::Request& request, httplib::Response& response);
  void post_stateless(const httplib::Request& request, const json::value& message,
                      httplib::Response& response);
  /// Adds what every result of the stateless revision carries.
  json::value with_stateless_fields(json::value reply) const;
  json::object server_info() const;
  /// What `initialize` and `server/discover` both answer.
  json::object introduction(std::string_view revision);
  /// Waits this long, or until close().
  void pause(Milliseconds delay);
  void count_message();
  PendingCall start_call(const json::value& message, bool as_events);
  /// Lets a later notifications/cancelled reach the request with this id.
  std::shared_ptr<Cancellation> track_request(const json::value& id);
  void cancel_request(const json::value& id);
  /// The JSON-RPC response; null for a message that gets none.
  json::value answer(const json::value& message, const ClientChannel& client,
                     const Cancellation& cancellation = {});
  json::value initialize(const json::value& params);
  json::value list_tools(const json::value& params);
  json::value call_tool(const json::value& params, const ClientChannel& client,
                        const Cancellation& cancellation);

  Ledger& ledger_;
  McpOptions options_;
  ClientRequests client_requests_;
  ListChangeStreams list_streams_;
  std::atomic<bool> handshake_done_ = false; ///< The client sent notifications/initialized.
  mutable std::mutex mutex_;
  std::condition_variable closing_;
  bool closed_ = false;
  McpTraffic traffic_;
  std::multimap<std::string, std::weak_ptr<Cancellation>> requests_; ///< By their id as JSON.
  StatelessCalls stateless_calls_; ///< Last, since its threads use the rest.
};

} // namespace wfcore
