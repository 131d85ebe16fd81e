#include "remote_access.hpp"
#include "transport.hpp"

#include "support/event_stream.hpp"

#include <deque>

namespace mcp {
namespace {

/// The HTTP+SSE transport of the revision 2024-11-05: one event stream brings every message, and
/// its first event says where to post.
class SseTransport : public Transport {
public:
  explicit SseTransport(RemoteAccess& access) : access_(access) {}

  void send(const Json& message, const StringMap& /*headers*/) override {
    try {
      if (!stream_.call) {
        open_stream();
      }
      request({"POST", post_target_, {{"Content-Type", "application/json"}}, message.dump()});
    } catch (const http::Failure& failure) {
      throw described(failure, access_.url(), stream_.call != nullptr);
    }
  }

  std::optional<json_rpc::Message> receive() override {
    try {
      if (inbox_.empty()) {
        read_events();
      }
    } catch (const http::Failure& failure) {
      throw described(failure, access_.url(), true);
    }
    if (inbox_.empty()) {
      return std::nullopt;
    }
    const std::string text = std::move(inbox_.front());
    inbox_.pop_front();
    return parse_message(text);
  }

private:
  struct Response {
    std::unique_ptr<http::Socket> socket{};
    std::unique_ptr<http::Call> call{};
  };

  /// Throws unless the status is 2xx.
  Response request(http::Request sent) {
    for (int retries = 0;; ++retries) {
      Response response{access_.dial(deadline)};
      response.call =
          std::make_unique<http::Call>(*response.socket, access_.completed(sent, deadline));
      const int status = response.call->status();
      if (status / 100 == 2) {
        return response;
      }
      if (retries == RemoteAccess::max_retries ||
          !access_.prepare_retry(*response.call, sent, deadline)) {
        throw HttpStatus(status, response.call->read());
      }
    }
  }

  void open_stream() {
    stream_ = request({"GET", access_.url().target, {{"Accept", "text/event-stream"}}});
    if (!stream_.call->is_event_stream()) {
      throw Failure("answered with no event stream", stream_.call->read());
    }
    stream_.socket->deadline = Clock::time_point::max();
    while (post_target_.empty()) {
      require_time_left();
      read_events();
    }
  }

  void read_events() {
    if (!stream_.call->ready(10ms)) {
      return;
    }
    const std::string piece = stream_.call->read();
    if (piece.empty()) {
      throw Failure("closed its event stream");
    }
    events_.feed(piece);
    while (const auto event = events_.next()) {
      if (event->type == "endpoint") {
        // Posts carry the user's headers, which no other host may get.
        post_target_ = access_.target_of(event->data).value_or("");
        if (post_target_.empty()) {
          throw Failure("named an endpoint that is not on its own origin", event->data);
        }
      } else if (!event->data.empty() && (event->type.empty() || event->type == "message")) {
        inbox_.push_back(event->data);
      }
    }
    check_message_size(events_.held());
  }

  RemoteAccess& access_;
  Response stream_;
  wfcore::EventStreamParser events_;
  std::string post_target_;
  std::deque<std::string> inbox_;
};

} // namespace

std::unique_ptr<Transport> sse_transport(RemoteAccess& access) {
  return std::make_unique<SseTransport>(access);
}

} // namespace mcp
