#pragma once

// The MCP endpoint's HTTP responses that stay open.

#include "endpoints/http/server.hpp"
#include "endpoints/tools/call_stream.hpp"

namespace wfcore {

bool takes_events(const httplib::Request& request);

/// Sends a call's messages: plain JSON if the response comes first, else an event stream. A
/// client that takes no events gets only the response. Hanging up cancels the call.
void send_call_messages(httplib::Response& response, const PendingCall& call, bool as_events);

/// The streams on which clients wait to hear that the tools have changed.
class ListChangeStreams {
public:
  explicit ListChangeStreams(const ToolList& tools) : tools_(tools) {}

  /// For the GET of the 2025 revisions.
  void serve_get(httplib::Response& response);
  /// For the stateless revision's subscriptions/listen.
  void serve_subscription(httplib::Response& response, const json::value& request);

  /// Whether a client is listening on a GET stream.
  bool has_get_stream() const { return get_streams_.use_count() > 1; }

private:
  const ToolList& tools_;
  /// Each open GET stream holds a copy.
  std::shared_ptr<char> get_streams_ = std::make_shared<char>();
};

inline constexpr const char* list_changed_method = "notifications/tools/list_changed";

} // namespace wfcore
