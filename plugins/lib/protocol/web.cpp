// The one file that includes Beast, and only for blocking calls on one type of stream: it is slow
// to compile.

#include "web.hpp"

#include <boost/asio/io_context.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/websocket/stream.hpp>

namespace protocol {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace http = beast::http;
namespace websocket = beast::websocket;

using wf::Error;

constexpr std::size_t max_head_bytes = std::size_t{64} << 10;

/// A Socket as Beast wants it. Socket's exceptions pass through Beast.
struct Stream {
  using executor_type = asio::io_context::executor_type;

  explicit Stream(Socket& borrowed) : socket(borrowed) {}

  /// Nothing is ever run on it.
  static executor_type get_executor() {
    static asio::io_context idle;
    return idle.get_executor();
  }

  template <class Buffers>
  std::size_t read_some(const Buffers& buffers, beast::error_code& error) {
    const asio::mutable_buffer first = beast::buffers_front(buffers);
    const std::size_t count =
        first.size() == 0 ? 0 : socket.read({static_cast<char*>(first.data()), first.size()});
    error = count == 0 && first.size() != 0 ? asio::error::eof : beast::error_code();
    return count;
  }

  template <class Buffers>
  std::size_t write_some(const Buffers& buffers, beast::error_code& error) {
    std::string bytes(asio::buffer_size(buffers), '\0');
    asio::buffer_copy(asio::buffer(bytes), buffers);
    socket.write(bytes);
    error = {};
    return bytes.size();
  }

  // Beast's concepts ask for these, and it calls neither.
  template <class Buffers>
  std::size_t read_some(const Buffers& buffers);
  template <class Buffers>
  std::size_t write_some(const Buffers& buffers);

  Socket& socket;
};

// Beast finds this by its argument. The socket's owner closes it.
void teardown(beast::role_type /*role*/, Stream& /*stream*/, beast::error_code& error) {
  error = {};
}

void throw_if_failed(const beast::error_code& error) {
  if (error == websocket::error::message_too_big) {
    throw oversized();
  }
  if (error == asio::error::eof || error == http::error::end_of_stream ||
      error == http::error::partial_message || error == websocket::error::closed) {
    throw Error::refused("it closed the connection");
  }
  if (error && error != http::error::need_buffer) {
    throw Error::refused("it broke the rules of HTTP or WebSocket: " + error.message());
  }
}

class WebSocket : public Channel {
public:
  WebSocket(Socket& socket, const HttpRequest& upgrade) : stream_(socket) {
    stream_.read_message_max(max_message_bytes);
    stream_.auto_fragment(false);
    stream_.set_option(websocket::stream_base::decorator(
        [headers = upgrade.headers](websocket::request_type& head) {
          for (const auto& [name, value] : headers) {
            head.set(name, value);
          }
        }));
    websocket::response_type response;
    beast::error_code error;
    stream_.handshake(response, upgrade.headers.at("Host"), upgrade.target, error);
    if (error == websocket::error::upgrade_declined) {
      throw Error::refused("it answered the WebSocket upgrade with HTTP " +
                           std::to_string(response.result_int()));
    }
    throw_if_failed(error);
  }

  void send(const std::string& message) override {
    beast::error_code error;
    stream_.write(asio::buffer(message), error);
    throw_if_failed(error);
  }

  std::string receive() override {
    beast::flat_buffer message;
    do { // ACP has binary frames ignored.
      beast::error_code error;
      message.clear();
      stream_.read(message, error);
      throw_if_failed(error);
    } while (!stream_.got_text());
    return {static_cast<const char*>(message.data().data()), message.size()};
  }

private:
  websocket::stream<Stream, false> stream_;
};

void send_request(Stream& stream, const HttpRequest& request) {
  http::request<http::string_body> message(http::string_to_verb(request.method), request.target, 11,
                                           request.body);
  for (const auto& [name, value] : request.headers) {
    message.set(name, value);
  }
  message.keep_alive(false);
  message.prepare_payload();
  beast::error_code error;
  http::write(stream, message, error);
  throw_if_failed(error);
}

} // namespace

HttpResponse exchange(Socket& socket, const HttpRequest& request, const EventListener& listener) {
  Stream stream(socket);
  send_request(stream, request);

  beast::flat_buffer unparsed(2 * max_head_bytes);
  unparsed.reserve(max_head_bytes);
  std::optional<http::response_parser<http::buffer_body>> parser;
  beast::error_code error;
  do {
    parser.emplace();
    parser->header_limit(max_head_bytes);
    parser->body_limit(std::numeric_limits<std::uint64_t>::max()); // Counted below, by the event.
    http::read_header(stream, unparsed, *parser, error);
    throw_if_failed(error);
  } while (parser->get().result_int() / 100 == 1);

  HttpResponse response{
      static_cast<int>(parser->get().result_int()),
      beast::iequals(parser->get()[http::field::content_type].substr(0, 17), "text/event-stream")};
  common::EventReader events;
  std::string piece(max_head_bytes, '\0');
  for (bool wanted = true; wanted && !parser->is_done();) {
    parser->get().body() = {piece.data(), piece.size()};
    http::read_some(stream, unparsed, *parser, error);
    throw_if_failed(error);
    const std::string_view bytes(piece.data(), piece.size() - parser->get().body().size);
    if (response.is_event_stream && listener) {
      wanted = events.feed(bytes, listener);
    } else {
      response.body += bytes;
    }
    if (response.body.size() + events.held() > max_message_bytes) {
      throw oversized();
    }
  }
  return response;
}

std::unique_ptr<Channel> open_websocket(Socket& socket, const HttpRequest& upgrade) {
  return std::make_unique<WebSocket>(socket, upgrade);
}

} // namespace protocol
