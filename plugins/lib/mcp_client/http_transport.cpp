#include "http_headers.hpp"
#include "remote_access.hpp"
#include "transport.hpp"

#include "support/event_stream.hpp"
#include "support/http/call.hpp"

#include <deque>
#include <list>
#include <thread>

namespace mcp {
namespace {

constexpr const char* session_header = "Mcp-Session-Id";
constexpr milliseconds receive_patience = 10ms;

/// One HTTP response that may still bring messages. An event stream outlives its connection, since
/// the server may close that and let the client resume.
struct Exchange {
  http::Request request;
  Json request_id{};       ///< Of the JSON-RPC request that it answers, if any.
  bool background = false; ///< It waits for notifications, and nothing depends on it.
  bool finished = false;
  int retries = 0; ///< For a token or after a redirect.

  std::unique_ptr<http::Socket> socket{};
  std::unique_ptr<http::Call> call{};
  bool has_head = false;
  std::string body{};
  wfcore::EventStreamParser events{};

  std::string last_event_id{};
  milliseconds retry = 500ms;
  Clock::time_point reconnect_at{};

  bool has_events() const { return has_head && call->status() == 200 && call->is_event_stream(); }
};

/// Streamable HTTP: a POST for each message, answered by JSON or by events.
class HttpTransport : public Transport {
public:
  explicit HttpTransport(RemoteAccess& access) : access_(access), target_(access.url().target) {}

  ~HttpTransport() override {
    exchanges_.clear();
    try {
      if (!session_.empty()) {
        const auto limit = Clock::now() + 1s;
        const auto socket = access_.dial(limit, http::OnInterrupt::go_on);
        const http::Call ending(*socket,
                                access_.completed({"DELETE", target_, common_headers()}, limit));
      }
    } catch (const std::runtime_error& failure) {
      wf::log(std::string("the MCP session is left to expire: ") + failure.what());
    }
  }

  void send(const Json& message, const StringMap& headers) override {
    const std::string method = text_of(message["method"]);
    if (method == "initialize") {
      session_.clear();
      exchanges_.clear();
    }
    http::Request post{"POST", target_, common_headers(), message.dump()};
    post.headers.insert(headers.begin(), headers.end());
    post.headers.merge(routing_headers(message));
    post.headers["Content-Type"] = "application/json";
    post.headers["Accept"] = "application/json, text/event-stream";
    Exchange exchange{std::move(post), method.empty() ? Json() : message["id"],
                      method == "subscriptions/listen"};
    if (!exchange.request_id.is_null()) {
      return start(std::move(exchange));
    }
    // A notification or a response is sent once the server has accepted it.
    while (!exchange.finished) {
      advance(exchange, receive_patience);
    }
  }

  std::optional<json_rpc::Message> receive() override {
    for (Exchange& exchange : exchanges_) {
      if (inbox_.empty() && !exchange.finished) {
        advance(exchange, &exchange == &exchanges_.back() ? receive_patience : 0ms);
      }
    }
    if (exchanges_.empty() && inbox_.empty()) {
      std::this_thread::sleep_for(receive_patience);
    }
    exchanges_.remove_if([](const Exchange& exchange) { return exchange.finished; });
    if (inbox_.empty()) {
      return std::nullopt;
    }
    json_rpc::Message message = std::move(inbox_.front());
    inbox_.pop_front();
    return message;
  }

  void listen() override { start({.request = stream_request(), .background = true}); }

private:
  StringMap common_headers() const {
    StringMap all;
    if (!session_.empty()) {
      all[session_header] = session_;
    }
    if (!revision.empty()) {
      all["MCP-Protocol-Version"] = revision;
    }
    return all;
  }

  http::Request stream_request() const {
    http::Request get{"GET", target_, common_headers()};
    get.headers["Accept"] = "text/event-stream";
    return get;
  }

  /// A server drops what it has no stream for, so a background stream gets a moment to open.
  void start(Exchange exchange) {
    Exchange& started = exchanges_.emplace_back(std::move(exchange));
    const auto limit = Clock::now() + 1s;
    do {
      advance(started, started.background ? receive_patience : 0ms);
    } while (started.background && started.call && !started.has_head && Clock::now() < limit);
  }

  /// Connects if it is time to, and takes what has arrived.
  void advance(Exchange& exchange, milliseconds patience) {
    try {
      if (!exchange.call && Clock::now() < exchange.reconnect_at) {
        return std::this_thread::sleep_for(patience);
      }
      if (!exchange.call) {
        connect(exchange);
      }
      if (!exchange.has_head && exchange.call->has_head(patience)) {
        take_head(exchange);
      }
      if (exchange.has_head && !exchange.finished && exchange.call->ready(patience)) {
        take_piece(exchange, exchange.call->read());
      }
    } catch (const http::Failure& failure) {
      const bool dropped = failure.kind == http::Failure::Kind::closed && exchange.has_events();
      if (!(dropped || exchange.background) || !plan_reconnect(exchange)) {
        throw described(failure, access_.url(), exchange.has_head);
      }
    }
  }

  void connect(Exchange& exchange) {
    const http::Request request = access_.completed(exchange.request, deadline);
    exchange.socket = access_.dial(deadline);
    exchange.call =
        std::make_unique<http::Call>(*exchange.socket, request, http::Call::Head::later);
    if (exchange.background) {
      exchange.socket->deadline = Clock::time_point::max();
    }
  }

  void take_head(Exchange& exchange) {
    if (exchange.retries < RemoteAccess::max_retries &&
        access_.prepare_retry(*exchange.call, exchange.request, deadline)) {
      ++exchange.retries;
      target_ = exchange.request.target;
      exchange.call.reset();
      return connect(exchange);
    }
    exchange.retries = 0;
    exchange.has_head = true;
    if (const std::string given = exchange.call->header(session_header); session_.empty()) {
      session_ = given;
    }
    // A server need not offer a stream, and says so with 405 or any other refusal.
    const bool accepted = exchange.request_id.is_null() && exchange.call->status() / 100 == 2;
    exchange.finished = exchange.background ? !exchange.has_events() : accepted;
  }

  /// An empty piece is the end of the body.
  void take_piece(Exchange& exchange, const std::string& piece) {
    if (exchange.has_events()) {
      take_events(exchange, piece);
    } else if (piece.empty()) {
      take_body(exchange);
    } else {
      exchange.body += piece;
      check_message_size(exchange.body.size());
    }
  }

  void take_events(Exchange& exchange, const std::string& piece) {
    exchange.events.feed(piece);
    while (const auto event = exchange.events.next()) {
      exchange.last_event_id = event->id.value_or(exchange.last_event_id);
      if (event->retry_ms) {
        exchange.retry = milliseconds(std::min<std::uint64_t>(*event->retry_ms, 86'400'000));
      }
      if (!event->data.empty() && (event->type.empty() || event->type == "message")) {
        deliver(exchange, parse_message(event->data));
      }
    }
    check_message_size(exchange.events.held());
    if (piece.empty() && !exchange.finished && !plan_reconnect(exchange)) {
      throw Failure("ended its response without an answer");
    }
  }

  void take_body(Exchange& exchange) {
    exchange.finished = true;
    const int status = exchange.call->status();
    if (status == 404 && exchange.request.headers.contains(session_header)) {
      if (exchange.request.method == "GET") { // the call may have run, so it is not repeated
        throw Failure("ended the session in the middle of the request", exchange.body);
      }
      if (!exchange.request_id.is_null()) {
        throw SessionExpired(exchange.body);
      }
      return;
    }
    const auto message = json_rpc::Message::parse(exchange.body);
    const bool answers =
        message && !exchange.request_id.is_null() && message->answers(exchange.request_id);
    // The stateless revision gives the client's mistakes these statuses, with a JSON-RPC error.
    const bool refuses = answers && (status == 400 || status == 404) &&
                         (!message->id().is_null() || revision.empty());
    if (status / 100 != 2 && !refuses) {
      throw HttpStatus(status, exchange.body);
    }
    if (!exchange.body.empty()) {
      deliver(exchange, parse_message(exchange.body));
    }
    if (!answers) {
      throw Failure("ended its response without an answer", exchange.body);
    }
  }

  void deliver(Exchange& exchange, json_rpc::Message message) {
    if (!exchange.request_id.is_null() && message.answers(exchange.request_id)) {
      exchange.finished = true;
      if (message.is_anonymous_error()) {
        message = parse_message(json_rpc::response(exchange.request_id, message.outcome()).dump());
      }
    }
    inbox_.push_back(std::move(message));
  }

  /// False if the stream cannot be taken up again.
  bool plan_reconnect(Exchange& exchange) const {
    if (!exchange.last_event_id.empty() && revision != stateless_revision) {
      exchange.request = stream_request();
      exchange.request.headers["Last-Event-ID"] = exchange.last_event_id;
    } else if (!exchange.background) {
      return false;
    }
    exchange.call.reset();
    exchange.socket.reset();
    exchange.has_head = false;
    exchange.events = {};
    exchange.reconnect_at = Clock::now() + exchange.retry;
    return true;
  }

  RemoteAccess& access_;
  std::string target_;
  std::string session_;
  std::list<Exchange> exchanges_;
  std::deque<json_rpc::Message> inbox_;
};

} // namespace

std::unique_ptr<Transport> http_transport(RemoteAccess& access) {
  return std::make_unique<HttpTransport>(access);
}

} // namespace mcp
