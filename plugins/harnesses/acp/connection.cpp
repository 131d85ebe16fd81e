#include "connection.hpp"

namespace acp {

Connection::Connection(std::unique_ptr<protocol::Socket> socket,
                       const std::optional<protocol::HttpRequest>& upgrade, protocol::WireLog& log,
                       Handler handler)
    : socket_(std::move(socket)), channel_(upgrade ? protocol::open_websocket(*socket_, *upgrade)
                                                   : protocol::open_lines(*socket_)),
      log_(log),
      rpc_(std::bind_front(&Connection::send, this), [handler = std::move(handler)](
                                                         const json_rpc::Message& message) {
        const std::optional<Json> result = handler(message.method(), message.params());
        return result ? json_rpc::Outcome{*result}
                      : json_rpc::Outcome::failure(json_rpc::method_not_found, "Method not found");
      }) {}

void Connection::send(const Json& message) {
  const std::string text = message.dump();
  log_.sent(text);
  channel_->send(text);
}

std::int64_t Connection::begin(const std::string& method, const Json& params) {
  try {
    return rpc_.begin(method, params);
  } catch (const Error& error) {
    throw Error(error.status, method + " could not be sent: " + error.what());
  }
}

void Connection::handle(const std::string& text) {
  log_.received(text);
  const auto message = json_rpc::Message::parse(text);
  if (message && message->is_anonymous_error()) {
    throw Error::refused("it could not read a message: " + log_.shown(message->outcome().error));
  }
  if (!(message && rpc_.take(*message)) && !invalid_message_ &&
      text.find_first_not_of(" \r\n") != std::string::npos) {
    invalid_message_ = log_.shown(text);
  }
}

void Connection::handle_next(std::int64_t awaited) {
  const std::string method = rpc_.method_of(awaited);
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

json_rpc::Outcome Connection::await(std::int64_t id) {
  while (!answered(id)) {
    handle_next(id);
  }
  return rpc_.finish(id);
}

} // namespace acp
