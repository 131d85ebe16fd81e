#include "http.hpp"

#include "support/event_stream.hpp"

#include <boost/asio/ip/tcp.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

namespace agent {

namespace http = boost::beast::http;
namespace ip = boost::asio::ip;

namespace {

boost::asio::io_context& shared_context() {
  static boost::asio::io_context context;
  return context;
}

} // namespace

struct Endpoint::Connection {
  ip::tcp::socket socket{shared_context()};
  boost::beast::flat_buffer buffer;
};

json::value parse_json(std::string_view text) {
  json::parse_options options;
  options.max_depth = 128;
  return json::parse(text, {}, options);
}

Endpoint::Endpoint(const std::string& url, const std::string& token)
    : connection_(std::make_unique<Connection>()) {
  const std::size_t host = url.find("//") + 2;
  const std::size_t colon = url.find(':', host);
  const std::size_t slash = url.find('/', colon);
  path_ = url.substr(slash);
  headers_ = {{"Host", url.substr(host, slash - host)},
              {"Authorization", "Bearer " + token},
              {"Content-Type", "application/json"},
              {"Accept", "application/json, text/event-stream"}};
  connection_->socket.connect({ip::make_address(url.substr(host, colon - host)),
                               static_cast<ip::port_type>(std::stoi(url.substr(colon + 1)))});
  connection_->socket.set_option(ip::tcp::no_delay(true));
  connection_->buffer.reserve(std::size_t{1} << 16);
}

Endpoint::~Endpoint() = default;

json::value Endpoint::post(const json::value& body) {
  http::request<http::string_body> request(http::verb::post, path_, 11, json::serialize(body));
  for (const auto& [name, value] : headers_) {
    request.set(name, value);
  }
  request.prepare_payload();
  http::write(connection_->socket, request);

  http::response_parser<http::string_body> parser;
  parser.body_limit(boost::none);
  http::read(connection_->socket, connection_->buffer, parser);
  const auto& response = parser.get();
  std::string text = response.body();
  if (http::to_status_class(response.result_int()) != http::status_class::successful) {
    throw std::runtime_error(path_ + " answered " + std::to_string(response.result_int()) + ": " +
                             response.body());
  }
  if (response[http::field::content_type] == "text/event-stream") {
    wfcore::EventStreamParser events;
    events.feed(std::exchange(text, ""));
    while (auto event = events.next()) {
      if (!event->data.empty()) {
        if (!text.empty()) {
          notified_.emplace(parse_json(text).at("method").as_string());
        }
        text = std::move(event->data);
      }
    }
  }
  return text.empty() ? json::value() : parse_json(text);
}

} // namespace agent
