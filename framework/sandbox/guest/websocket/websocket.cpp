#include "sandbox/guest/websocket/websocket.hpp"

#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/websocket/stream.hpp>

#include <functional>

namespace wfcore {
namespace {

namespace asio = boost::asio;
namespace websocket = boost::beast::websocket;
using boost::system::error_code;

class WebSocketPump {
public:
  WebSocketPump(Fd network, Fd local) {
    web_.next_layer().assign({AF_UNIX, 0}, network.release());
    local_.assign({AF_UNIX, 0}, local.release());
    web_.binary(true);
    web_.auto_fragment(false);
    web_.write_buffer_bytes(outbound_.size());
  }

  std::string open(const WebSocketRequest& request) {
    web_.set_option(websocket::stream_base::decorator([&request](websocket::request_type& head) {
      for (const auto& [name, value] : request.headers) {
        head.set(name, value);
      }
    }));
    // Beast's blocking handshake drops the response of one that is declined.
    websocket::response_type response;
    web_.async_handshake(response, request.host, request.target,
                         [this](const error_code& error) { ending_ = error; });
    context_.run();
    if (ending_ == websocket::error::upgrade_declined) {
      return "it answered the WebSocket upgrade with HTTP " + std::to_string(response.result_int());
    }
    return run();
  }

  std::string accept() {
    web_.accept(ending_);
    return run();
  }

private:
  using Socket =
      asio::basic_stream_socket<asio::generic::stream_protocol, asio::io_context::executor_type>;
  /// One type of handler, so that each of Beast's operations is compiled once.
  using Handler = std::function<void(const error_code&, std::size_t)>;

  Handler then(void (WebSocketPump::*next)(std::size_t)) {
    return [this, next](const error_code& error, std::size_t size) {
      if (error) {
        ending_ = error;
        context_.stop();
      } else {
        (this->*next)(size);
      }
    };
  }

  void read_web(std::size_t /*written*/) {
    web_.async_read_some(asio::buffer(inbound_), then(&WebSocketPump::write_local));
  }
  void write_local(std::size_t size) {
    asio::async_write(local_, asio::buffer(inbound_, size), then(&WebSocketPump::read_web));
  }
  void read_local(std::size_t /*written*/) {
    local_.async_read_some(asio::buffer(outbound_), then(&WebSocketPump::write_web));
  }
  void write_web(std::size_t size) {
    web_.async_write(asio::buffer(outbound_, size), then(&WebSocketPump::read_local));
  }

  std::string run() {
    if (!ending_) {
      read_web(0);
      read_local(0);
      context_.restart();
      context_.run();
    }
    return "the WebSocket ended: " + ending_.message();
  }

  asio::io_context context_{1};
  websocket::stream<Socket, false> web_{context_};
  Socket local_{context_};
  std::array<char, 65536> inbound_{};
  std::array<char, 65536> outbound_{};
  error_code ending_;
};

} // namespace

std::string open_websocket(Fd network, Fd local, const WebSocketRequest& request) {
  return WebSocketPump(std::move(network), std::move(local)).open(request);
}

std::string accept_websocket(Fd network, Fd local) {
  return WebSocketPump(std::move(network), std::move(local)).accept();
}

} // namespace wfcore
