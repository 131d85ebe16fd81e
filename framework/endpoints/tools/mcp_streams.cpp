#include "endpoints/tools/mcp_streams.hpp"

#include "base/text.hpp"
#include "endpoints/http/connection.hpp"
#include "endpoints/tools/mcp_protocol.hpp"

namespace wfcore {
namespace {

constexpr Milliseconds hang_up_check = 200ms;
/// Some clients drop a stream that stays silent.
constexpr Milliseconds keep_alive_interval = 15s;

bool write_bytes(httplib::DataSink& sink, std::string_view bytes) {
  return sink.write(bytes.data(), bytes.size());
}

bool write_message_event(httplib::DataSink& sink, const json::value& message) {
  return write_bytes(sink, fmt::format("event: message\ndata: {}\n\n", dump(message)));
}

/// `write_all` returns whether the stream came to its proper end.
void start_event_stream(httplib::Response& response,
                        std::function<bool(httplib::DataSink&)> write_all) {
  response.set_header("X-Accel-Buffering", "no");
  send_stream(response, "text/event-stream",
              [write_all = std::move(write_all)](std::size_t, httplib::DataSink& sink) {
                const bool whole = write_all(sink);
                if (whole) {
                  sink.done();
                }
                return whole;
              });
}

json::value await_message(const PendingCall& call, bool only_response) {
  while (true) {
    json::value message = call.next();
    if (only_response ? CallStream::is_response(message) : !message.is_null()) {
      return message;
    }
    if (client_hung_up()) {
      call.cancellation->cancel();
    }
  }
}

json::value notification(std::string_view method, const json::object& params) {
  json::object message{{"jsonrpc", "2.0"}, {"method", method}};
  if (!params.empty()) {
    message["params"] = params;
  }
  return message;
}

} // namespace

bool takes_events(const httplib::Request& request) {
  return contains(request.get_header_value("Accept"), "text/event-stream");
}

void send_call_messages(httplib::Response& response, const PendingCall& call, bool as_events) {
  const json::value first = await_message(call, !as_events);
  if (CallStream::is_response(first)) {
    const auto code = integer_at(field(first, "error"), "code");
    const bool refused = code == missing_capability || code == invalid_request;
    return send_json(response, refused ? 400 : 200, first);
  }
  start_event_stream(response, [call, first](httplib::DataSink& sink) {
    for (json::value message = first;; message = await_message(call, false)) {
      if (!write_message_event(sink, message)) {
        call.cancellation->cancel();
      }
      if (CallStream::is_response(message)) {
        return true;
      }
    }
  });
}

void send_events(httplib::Response& response, MessageStream stream) {
  start_event_stream(response, [stream = std::move(stream)](httplib::DataSink& sink) {
    auto last_comment = Clock::now();
    const auto is_open = [&] {
      if (Clock::now() - last_comment > keep_alive_interval) {
        write_bytes(sink, ":\n\n");
        last_comment = Clock::now();
      }
      return sink.is_writable();
    };
    return stream(
        {[&sink](const json::value& message) { return write_message_event(sink, message); },
         is_open});
  });
}

/// Sends `announcement`, unless it is null, for each change that the harness has not listed yet.
/// Returns true when the episode ends, and false if the client hangs up first.
bool ListChangeStreams::announce_changes(const MessageSink& sink,
                                         const json::value& announcement) const {
  for (std::size_t announced = tools_.listed_version(server_); !tools_.closed();) {
    tools_.await_change(server_, announced, hang_up_check);
    const std::size_t version = std::max(announced, tools_.last_change(server_));
    if (std::exchange(announced, version) < version && !announcement.is_null()) {
      sink.send(announcement);
    }
    if (!sink.is_open()) {
      return false;
    }
  }
  return true;
}

MessageStream ListChangeStreams::announcements() {
  return [this, counted = get_streams_](const MessageSink& sink) {
    return announce_changes(sink, notification(list_changed_method, {}));
  };
}

MessageStream ListChangeStreams::subscription(const json::value& request) const {
  const bool subscribes =
      may_change_ && flag_at(field(field(request, "params"), "notifications"), "toolsListChanged");
  const json::value& id = field(request, "id");
  return [this, subscribes, id](const MessageSink& sink) {
    json::object tagged;
    tagged["_meta"].emplace_object()["io.modelcontextprotocol/subscriptionId"] = id;
    json::object accepted = tagged;
    accepted["notifications"] =
        subscribes ? json::object{{"toolsListChanged", true}} : json::object();
    sink.send(notification("notifications/subscriptions/acknowledged", accepted));
    if (!announce_changes(sink,
                          subscribes ? notification(list_changed_method, tagged) : json::value())) {
      return false;
    }
    tagged["resultType"] = "complete";
    return sink.send(rpc_result(id, tagged));
  };
}

} // namespace wfcore
