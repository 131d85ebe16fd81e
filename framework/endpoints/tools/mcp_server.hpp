#pragma once

#include "domain/tool_traffic.hpp"
#include "endpoints/http/server.hpp"
#include "endpoints/tools/call_stream.hpp"
#include "endpoints/tools/ledger.hpp"
#include "endpoints/tools/mcp_stateless_calls.hpp"
#include "endpoints/tools/mcp_streams.hpp"

namespace wfcore {

/// What a message is answered with: a call's messages, a stream, one message, or nothing.
struct McpReply {
  json::value message{};
  int http_status = 200;
  std::optional<PendingCall> call{};
  MessageStream stream{};
  bool ends_handshake = false;
};

/// One MCP server of an episode, whatever carries its messages. Thread-safe.
class McpServer {
public:
  /// With an empty `name` it has all of the ledger's tools.
  McpServer(Ledger& ledger, std::string name, McpOptions options);

  /// `request` is null on stdio, which has no headers and can always carry a call's messages.
  McpReply take(const std::string& text, const httplib::Request* request);
  bool tools_may_change() const { return first_.may_change; }
  /// Announces each change of the tools, in the revisions that have a handshake.
  MessageStream announcements() { return list_streams_.announcements(); }

  /// Ends every wait for a client.
  void close();
  /// Without the changes, which the ledger has.
  McpTraffic traffic() const;

private:
  McpReply take_stateless(const json::value& message, const httplib::Request* request);
  /// Its tools in that version, and the one that it lists under a name now, or null.
  std::vector<const OfferedTool*> tools_at(std::size_t version) const;
  const OfferedTool* listed_tool(const std::string& listed_name) const;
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
  std::shared_ptr<Cancellation>
  track_request(const json::value& id,
                std::shared_ptr<Cancellation> cancellation = std::make_shared<Cancellation>());
  void cancel_request(const json::value& id);
  /// The JSON-RPC response; null for a message that gets none.
  json::value answer(const json::value& message, const ClientChannel& client,
                     const Cancellation& cancellation = {});
  json::value initialize(const json::value& params);
  json::value list_tools(const json::value& params);
  json::value call_tool(const json::value& params, const ClientChannel& client,
                        const Cancellation& cancellation);

  Ledger& ledger_;
  std::string name_;
  Toolset first_; ///< For all but its tools.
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
