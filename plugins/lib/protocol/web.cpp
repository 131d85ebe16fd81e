#include "web.hpp"

#include "json_rpc/message.hpp"
#include "support/event_stream.hpp"

#include <boost/asio/io_context.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/websocket/stream.hpp>

namespace protocol {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace websocket = beast::websocket;

using wf::Error;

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
  if (error == asio::error::eof || error == beast::http::error::end_of_stream ||
      error == beast::http::error::partial_message || error == websocket::error::closed) {
    throw Error::refused("it closed the connection");
  }
  if (error) {
    throw Error::refused("it broke the rules of HTTP or WebSocket: " + error.message());
  }
}

class Lines : public Channel {
public:
  explicit Lines(Socket& socket) : socket_(socket) {}

  void send(const std::string& message) override { socket_.write(message + "\n"); }

  std::string receive() override {
    std::optional<std::string> line;
    while (!(line = lines_.next()) && lines_.held() <= max_message_bytes) {
      std::array<char, 65536> piece{};
      const std::size_t count = socket_.read(piece);
      if (count == 0) {
        throw Error::refused("its output ended");
      }
      lines_.feed({piece.data(), count});
    }
    if (!line || line->size() > max_message_bytes) {
      throw oversized();
    }
    return std::move(*line);
  }

private:
  Socket& socket_;
  json_rpc::LineBuffer lines_;
};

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

} // namespace

HttpResponse exchange(Socket& socket, const HttpRequest& request, const EventListener& listener) {
  http::Call call(socket, request);
  HttpResponse response{call.status(), call.is_event_stream()};
  wfcore::EventStreamParser events;
  for (std::string piece; !(piece = call.read()).empty();) {
    if (response.is_event_stream && listener) {
      events.feed(piece);
    } else {
      response.body += piece;
    }
    while (const auto event = events.next()) {
      if (!event->data.empty() && !listener(event->data)) {
        return response;
      }
    }
    if (response.body.size() + events.held() > max_message_bytes) {
      throw oversized();
    }
  }
  return response;
}

std::unique_ptr<Channel> open_lines(Socket& socket) {
  return std::make_unique<Lines>(socket);
}

std::unique_ptr<Channel> open_websocket(Socket& socket, const HttpRequest& upgrade) {
  return std::make_unique<WebSocket>(socket, upgrade);
}

} // namespace protocol
