#include "support/http/call.hpp"

#include "support/text.hpp"

#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/basic_dynamic_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>

#include <sstream>

namespace http {
namespace {

namespace beast = boost::beast;

constexpr std::size_t max_head_bytes = std::size_t{64} << 10;

std::string serialized(const Request& request, const std::string& host) {
  beast::http::request<beast::http::string_body> message(
      beast::http::string_to_verb(request.method), request.target, 11, request.body);
  message.set(beast::http::field::host, host);
  for (const auto& [name, value] : request.headers) {
    if ((name + value).find_first_of("\r\n") != std::string::npos) {
      throw Failure(Failure::Kind::malformed, "it cannot be sent a header with a line break");
    }
    message.set(name, value);
  }
  message.keep_alive(false);
  message.prepare_payload();
  std::ostringstream bytes;
  bytes << message;
  return std::move(bytes).str();
}

Failure broken_rules(const beast::error_code& error) {
  return {Failure::Kind::malformed, "it broke the rules of HTTP: " + error.message()};
}

} // namespace

// A string body would reserve whatever length the server declares.
struct Call::Parser
    : beast::http::response_parser<beast::http::basic_dynamic_body<beast::flat_buffer>> {
  Parser() {
    header_limit(max_head_bytes);
    body_limit(std::numeric_limits<std::uint64_t>::max()); // The caller counts what it keeps.
  }
};

Call::Call(Socket& socket, const Request& request, Head head)
    : socket_(socket), parser_(std::make_unique<Parser>()) {
  socket.write(serialized(request, socket.authority()));
  while (head == Head::now && !has_head(std::chrono::milliseconds(100))) {
  }
}

bool Call::has_head(std::chrono::milliseconds patience) {
  if (!parser_->is_header_done() && socket_.readable(patience)) {
    receive();
  }
  while (parser_->is_header_done() && status() / 100 == 1) {
    parser_ = std::make_unique<Parser>();
    parse();
  }
  return parser_->is_header_done();
}

Call::~Call() = default;

void Call::parse() {
  beast::error_code error;
  while (!error && !unparsed_.empty() && !parser_->is_done()) {
    unparsed_.erase(0, parser_->put(boost::asio::buffer(unparsed_), error));
  }
  if (error && (error != beast::http::error::need_more || unparsed_.size() > max_head_bytes)) {
    throw broken_rules(error);
  }
}

void Call::receive() {
  std::array<char, 65536> piece;
  if (const std::size_t count = socket_.read(piece); count > 0) {
    unparsed_.append(piece.data(), count);
    return parse();
  }
  beast::error_code error;
  if (parser_->is_header_done()) {
    parser_->put_eof(error);
  }
  if (error || !parser_->is_done()) {
    throw Failure(Failure::Kind::closed, "it closed the connection");
  }
}

int Call::status() const {
  return static_cast<int>(parser_->get().result_int());
}

wf::Strings Call::headers(std::string_view name) const {
  wf::Strings values;
  for (auto [field, end] = parser_->get().equal_range(name); field != end; ++field) {
    values.emplace_back(field->value());
  }
  return values;
}

std::string Call::header(std::string_view name) const {
  return parser_->get()[name];
}

bool Call::is_event_stream() const {
  return wfcore::lower_case(header("Content-Type")).starts_with("text/event-stream");
}

bool Call::ready(std::chrono::milliseconds patience) {
  const auto has_news = [this] { return parser_->is_done() || parser_->get().body().size() > 0; };
  if (!has_news() && socket_.readable(patience)) {
    receive();
  }
  return has_news();
}

std::string Call::read() {
  beast::flat_buffer& body = parser_->get().body();
  while (body.size() == 0 && !parser_->is_done()) {
    receive();
  }
  std::string piece(static_cast<const char*>(body.data().data()), body.size());
  body.clear();
  return piece;
}

} // namespace http
