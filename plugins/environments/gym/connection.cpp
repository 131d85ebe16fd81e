#include "connection.hpp"

#include "common/lenient.hpp"
#include "common/text.hpp"
#include "common/url.hpp"

#include <httplib.h>

namespace gym {
namespace {

constexpr std::size_t reply_limit_mib = 32;
constexpr std::chrono::seconds connect_limit{5};

} // namespace

wf::Json Reply::json() const {
  return common::json_or_null(body);
}

std::string Reply::summary() const {
  return "HTTP " + std::to_string(status) + ": " + common::shortened(body, 300);
}

Connection::Connection(const std::string& url) {
  const auto parsed = common::parse_httplib_url(url);
  if (!parsed || url.find_first_of("?#") != std::string::npos) {
    // The value is not quoted, since it may hold a password.
    throw wf::Error::bad_setting("url", "url must have the form http://HOST:PORT");
  }
  origin_ = parsed->origin();
  base_path_ = parsed->target;
  base_path_.erase(base_path_.find_last_not_of('/') + 1);
}

Reply Connection::get(const std::string& path, std::chrono::seconds limit) {
  return send("GET", path, "", limit);
}

Reply Connection::post(const std::string& path, const std::string& body,
                       std::chrono::seconds limit) {
  return send("POST", path, body, limit);
}

Reply Connection::send(const std::string& method, const std::string& path, const std::string& body,
                       std::chrono::seconds limit) {
  httplib::Client client(origin_);
  client.set_tcp_nodelay(true);
  client.set_connection_timeout(connect_limit);
  client.set_read_timeout(limit);
  client.set_write_timeout(limit);

  httplib::Request request;
  request.method = method;
  request.path = base_path_ + path;
  request.body = body;
  request.set_header("Content-Type", "application/json");
  request.set_header("Accept", "application/json, text/event-stream"); // MCP demands both
  if (!cookies_.empty()) {
    request.set_header("Cookie", cookie_header());
  }
  std::string received;
  request.content_receiver = [&received](const char* data, std::size_t size, auto, auto) {
    return received.append(data, size).size() <= reply_limit_mib * 1024 * 1024;
  };

  const httplib::Result result = client.send(request);
  const std::string target = origin_ + request.path;
  if (result.error() == httplib::Error::Canceled) {
    throw wf::Error::broken("the reply from " + target + " is past the limit of " +
                                std::to_string(reply_limit_mib) + " MiB",
                            "make the server's replies smaller");
  }
  if (result.error() == httplib::Error::Read) {
    throw wf::Error::broken(target + " hung up, or was silent for " +
                                std::to_string(limit.count()) + " s",
                            "read the server's log; if it is only slow, raise `request_seconds`");
  }
  if (!result) {
    throw wf::Error::broken("cannot reach " + target + ": " + httplib::to_string(result.error()),
                            "start the NeMo Gym resources server, and set `url` to its address");
  }
  for (std::size_t index = 0; index < result->get_header_value_count("Set-Cookie"); ++index) {
    keep_cookie(result->get_header_value("Set-Cookie", index));
  }
  return {result->status, common::valid_utf8(std::move(received))};
}

void Connection::keep_cookie(std::string_view header) {
  const std::string_view pair = header.substr(0, header.find(';'));
  if (const std::size_t equals = pair.find('='); equals != std::string_view::npos) {
    cookies_[std::string(pair.substr(0, equals))] = pair.substr(equals + 1);
  }
}

std::string Connection::cookie_header() const {
  wf::Strings pairs;
  for (const auto& [name, value] : cookies_) {
    pairs.emplace_back(name).append("=").append(value);
  }
  return common::join(pairs, "; ");
}

} // namespace gym
