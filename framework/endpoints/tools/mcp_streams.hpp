#pragma once

// The MCP endpoint's answers that have more than one message.

#include "endpoints/http/server.hpp"
#include "endpoints/tools/call_stream.hpp"

namespace wfcore {

bool takes_events(const httplib::Request& request);

/// Sends a call's messages: plain JSON if the response comes first, else an event stream. A
/// client that takes no events gets only the response. Hanging up cancels the call.
void send_call_messages(httplib::Response& response, const PendingCall& call, bool as_events);

/// Where a stream's messages go. Both return false once the client has gone.
struct MessageSink {
  std::function<bool(const json::value&)> send;
  std::function<bool()> is_open; ///< Asked several times a second.
};
/// Sends messages for as long as it likes. Returns whether it came to its proper end.
using MessageStream = std::function<bool(const MessageSink&)>;

void send_events(httplib::Response& response, MessageStream stream);

/// The streams on which one server's clients wait to hear that its tools have changed.
class ListChangeStreams {
public:
  ListChangeStreams(const ToolList& tools, std::string server, bool may_change)
      : tools_(tools), server_(std::move(server)), may_change_(may_change) {}

  /// For the 2025 revisions: a GET, or stdio.
  MessageStream announcements();
  /// For the stateless revision's subscriptions/listen.
  MessageStream subscription(const json::value& request) const;

  /// Whether a client is listening to announcements().
  bool has_get_stream() const { return get_streams_.use_count() > 1; }

private:
  bool announce_changes(const MessageSink& sink, const json::value& announcement) const;

  const ToolList& tools_;
  std::string server_;
  bool may_change_;
  /// Each such stream holds a copy.
  std::shared_ptr<char> get_streams_ = std::make_shared<char>();
};

inline constexpr const char* list_changed_method = "notifications/tools/list_changed";

} // namespace wfcore
