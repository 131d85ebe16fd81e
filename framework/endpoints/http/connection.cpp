#include "endpoints/http/connection.hpp"

#include "support/fd.hpp"
#include "support/text.hpp"
#include "support/url.hpp"

#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/basic_dynamic_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <fmt/format.h>

#include <poll.h>

namespace wfcore {
namespace {

namespace beast = boost::beast;

/// Routes are regular expressions, and std::regex recurses for each character.
constexpr std::size_t max_target_bytes = 8192;

HttpRefusal malformed_request() {
  return {400, "a malformed request"};
}

HttpRefusal head_too_large() {
  return {413, fmt::format("a request's head may have at most {} bytes",
                           HttpConnection::max_head_bytes)};
}

std::string response_head(const httplib::Response& response, bool chunked, bool last) {
  const int status = response.status < 0 ? 200 : response.status;
  const auto reason = beast::http::obsolete_reason(beast::http::int_to_status(status));
  std::string head = fmt::format("HTTP/1.1 {} {}\r\n", status, std::string_view(reason));
  for (const auto& [name, value] : response.headers) {
    head += fmt::format("{}: {}\r\n", name, value);
  }
  head += chunked ? "Transfer-Encoding: chunked\r\n"
                  : fmt::format("Content-Length: {}\r\n", response.body.size());
  return head + (last ? "Connection: close\r\n\r\n" : "\r\n");
}

bool send_chunks(int socket, const httplib::ContentProviderWithoutLength& provider) {
  bool open = true;
  bool done = false;
  std::size_t offset = 0;
  httplib::DataSink sink;
  sink.write = [&](const char* data, std::size_t size) {
    offset += size;
    open = open && (size == 0 || send_all(socket, fmt::format("{:x}\r\n{}\r\n", size,
                                                              std::string_view(data, size))));
    return open;
  };
  sink.done = [&] { open = open && (std::exchange(done, true) || send_all(socket, "0\r\n\r\n")); };
  sink.is_writable = [&] { return open && !client_hung_up(); };
  while (open && !done) {
    open = provider(offset, sink) && open;
  }
  return open;
}

/// Of the connection that this thread serves.
thread_local int served_socket = -1;

} // namespace

bool send_all(int socket, std::string_view bytes) {
  for (ssize_t count = 0; !bytes.empty(); bytes.remove_prefix(static_cast<std::size_t>(count))) {
    count = TEMP_FAILURE_RETRY(::send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL));
    if (count < 0) {
      return false;
    }
  }
  return true;
}

int client_socket() {
  return served_socket;
}

bool client_hung_up() {
  pollfd event{served_socket, POLLRDHUP, 0};
  return ::poll(&event, 1, 0) > 0;
}

struct HttpConnection::Reader {
  /// Gives the parser what has arrived, or else waits for more. Returns how many bytes the parser
  /// took, or nothing at the end of the input.
  std::optional<std::size_t> step(int socket) {
    if (starved || unparsed.empty()) {
      const std::string_view bytes = buffer.read(socket);
      if (bytes.empty()) {
        return std::nullopt;
      }
      unparsed += bytes;
    }
    beast::error_code error;
    const std::size_t used = parser->put(boost::asio::buffer(unparsed), error);
    unparsed.erase(0, used);
    starved = error == beast::http::error::need_more;
    overlong =
        error == beast::http::error::header_limit || (starved && unparsed.size() > max_head_bytes);
    malformed = error && !starved && !overlong;
    return used;
  }

  void describe(httplib::Request& request) const {
    const auto& message = parser->get();
    request.method = message.method_string();
    request.target = message.target();
    const Url url{.target = request.target};
    request.path = percent_decoded(request.target.substr(0, request.target.find('?')));
    for (const auto& pair : parse_query(url.query())) {
      request.params.emplace(pair.first, pair.second);
    }
    for (const auto& field : message) {
      request.headers.emplace(std::string(field.name_string()), std::string(field.value()));
    }
  }

  // A string body would reserve its declared length before a byte of it had come.
  std::optional<beast::http::request_parser<beast::http::basic_dynamic_body<beast::flat_buffer>>>
      parser;
  ReadBuffer buffer;
  std::string unparsed;
  bool starved = false; ///< The parser can do nothing with `unparsed` alone.
  bool overlong = false;
  bool malformed = false;
};

HttpConnection::HttpConnection(int socket) : socket_(socket), reader_(std::make_unique<Reader>()) {}

HttpConnection::~HttpConnection() = default;

bool HttpConnection::read_head(httplib::Request& request) {
  served_socket = socket_;
  Reader& reader = *reader_;
  auto& parser = reader.parser.emplace();
  parser.header_limit(max_head_bytes);
  parser.body_limit(std::numeric_limits<std::uint64_t>::max()); // read_body()'s caller counts.
  std::size_t size = 0;
  while (!parser.is_header_done() && !reader.malformed && !reader.overlong) {
    const std::optional<std::size_t> used = reader.step(socket_);
    if (!used) {
      return false;
    }
    size += *used;
    reader.overlong = reader.overlong || size > max_head_bytes;
  }
  reader.describe(request);
  if (reader.overlong && size == 0 && !contains(reader.unparsed, "\n")) {
    return false; // Without a first line, nothing says that this is HTTP.
  }
  if (reader.overlong || reader.malformed) {
    throw reader.overlong ? head_too_large() : malformed_request();
  }
  if (request.target.size() > max_target_bytes) {
    throw HttpRefusal(414, fmt::format("a URL may have at most {} bytes", max_target_bytes));
  }
  return true;
}

void HttpConnection::read_body(httplib::Request& request,
                               const std::function<void(std::size_t)>& charge) {
  auto& parser = *reader_->parser;
  parser.eager(true);
  if (lower_case(request.get_header_value("Expect")) == "100-continue") {
    send_all(socket_, "HTTP/1.1 100 Continue\r\n\r\n");
  }
  while (!parser.is_done()) {
    const std::optional<std::size_t> used = reader_->step(socket_);
    if (!used || reader_->malformed || reader_->overlong) {
      throw reader_->overlong ? head_too_large() : malformed_request();
    }
    charge(*used);
    beast::flat_buffer& piece = parser.get().body();
    request.body.append(static_cast<const char*>(piece.data().data()), piece.size());
    piece.clear();
  }
}

bool HttpConnection::respond(const httplib::Response& response,
                             const httplib::ContentProviderWithoutLength& provider, bool last) {
  const auto& request = reader_->parser->get();
  last = last || request.version() < 11 || !request.keep_alive();
  const std::string head = response_head(response, provider != nullptr, last);
  if (request.method() == beast::http::verb::head) {
    return send_all(socket_, head) && !last;
  }
  if (provider) {
    return send_all(socket_, head) && send_chunks(socket_, provider) && !last;
  }
  // The head goes with the start of the body, since each write wakes every process on its way.
  const std::string_view body = response.body;
  const std::string_view start = body.substr(0, max_head_bytes);
  return send_all(socket_, head + std::string(start)) &&
         send_all(socket_, body.substr(start.size())) && !last;
}

} // namespace wfcore
