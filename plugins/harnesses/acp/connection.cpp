#include "connection.hpp"

namespace acp {
namespace {

class Lines : public protocol::Channel {
public:
  explicit Lines(protocol::Socket& socket) : socket_(socket) {}

  void send(const std::string& message) override { socket_.write(message + "\n"); }

  std::string receive() override {
    std::size_t end = unread_.find('\n');
    while (end == std::string::npos && unread_.size() <= protocol::max_message_bytes) {
      std::array<char, 65536> piece{};
      const std::size_t count = socket_.read(piece);
      if (count == 0) {
        throw Error::refused("its output ended");
      }
      unread_.append(piece.data(), count);
      end = unread_.find('\n', unread_.size() - count);
    }
    if (end > protocol::max_message_bytes) {
      throw protocol::oversized();
    }
    std::string line = unread_.substr(0, end);
    unread_.erase(0, end + 1);
    return line;
  }

private:
  protocol::Socket& socket_;
  std::string unread_;
};

} // namespace

Connection::Connection(std::unique_ptr<protocol::Socket> socket,
                       const std::optional<protocol::HttpRequest>& upgrade, protocol::WireLog& log,
                       Handler handler)
    : socket_(std::move(socket)), channel_(upgrade ? protocol::open_websocket(*socket_, *upgrade)
                                                   : std::make_unique<Lines>(*socket_)),
      log_(log), handler_(std::move(handler)) {}

void Connection::send(Json message) {
  message.set("jsonrpc", "2.0");
  const std::string text = message.dump();
  log_.sent(text);
  channel_->send(text);
}

void Connection::notify(const std::string& method, const Json& params) {
  send(Object{{"method", method}, {"params", params}});
}

std::int64_t Connection::begin(const std::string& method, const Json& params) {
  methods_[++last_id_] = method;
  try {
    send(Object{{"id", last_id_}, {"method", method}, {"params", params}});
  } catch (const Error& error) {
    throw Error(error.status, method + " could not be sent: " + error.what());
  }
  return last_id_;
}

void Connection::handle(const std::string& text) {
  log_.received(text);
  Json message = common::json_or_null(text);
  const Json id = message["id"];
  const bool is_rpc = common::text_of(message["jsonrpc"]) == "2.0";
  if (is_rpc && message["method"].is_string()) {
    const std::optional<Json> result = handler_(message["method"].string(), message["params"]);
    const Json unknown = Object{{"code", method_not_found}, {"message", "Method not found"}};
    if (!id.is_null()) {
      send(Object{{"id", id}, {result ? "result" : "error", result.value_or(unknown)}});
    }
  } else if (is_rpc && id.is_integer() && methods_.erase(id.integer()) != 0) {
    replies_[id.integer()] = std::move(message);
  } else if (is_rpc && id.is_null() && message["error"].is_object()) {
    throw Error::refused("it could not read a message: " + log_.shown(message["error"]));
  } else if (!invalid_message_ && text.find_first_not_of(" \r\n") != std::string::npos) {
    invalid_message_ = log_.shown(text);
  }
}

void Connection::handle_next(std::int64_t awaited) {
  const std::string method = methods_.at(awaited);
  try {
    handle(channel_->receive());
  } catch (const Error& error) {
    throw Error(
        error.status,
        method + " got no reply: " + error.what() +
            (invalid_message_ ? "; it had sent " + *invalid_message_ + ", which is not ACP" : ""),
        error.fix);
  }
}

Json Connection::await(std::int64_t id) {
  while (!answered(id)) {
    handle_next(id);
  }
  return std::move(replies_.extract(id).mapped());
}

} // namespace acp
