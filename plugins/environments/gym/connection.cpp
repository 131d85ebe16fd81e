#include "connection.hpp"

#include "common/lenient.hpp"
#include "common/text.hpp"
#include "support/fd.hpp"
#include "support/http/call.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>

namespace gym {
namespace {

constexpr std::size_t reply_limit_mib = 32;
constexpr std::chrono::seconds connect_limit{5};

/// A tool's name, which is a route, may hold any character.
std::string encoded_route(std::string_view route) {
  return common::replaced(wfcore::percent_encoded(route), "%2F", "/");
}

/// Connects through a descriptor, so that the path may be long, and a link that the server puts in
/// the socket's place is not followed.
int connect_to_socket(const std::string& path) {
  const wfcore::Fd file(::open(path.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
  wfcore::Fd socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  ("/proc/self/fd/" + std::to_string(file.get()))
      .copy(address.sun_path, sizeof address.sun_path - 1);
  if (::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    throw wf::Error::broken("its server is not running",
                            "use wfcore run or wfcore plan, which start it");
  }
  return socket.release();
}

} // namespace

wf::Json Reply::json() const {
  return common::json_or_null(body);
}

std::string Reply::summary() const {
  return "HTTP " + std::to_string(status) + ": " + common::shortened(body, 300);
}

Connection::Connection(const std::string& url) {
  const auto parsed = wfcore::parse_url(url);
  if (!parsed || !parsed->scheme.starts_with("http") ||
      url.find_first_of("?#") != std::string::npos) {
    // The value is not quoted, since it may hold a password.
    throw wf::Error::bad_setting("url", "url must have the form http://HOST:PORT");
  }
  url_ = *parsed;
}

Connection Connection::by_socket(std::string path) {
  Connection connection("http://localhost");
  connection.socket_path_ = std::move(path);
  return connection;
}

Reply Connection::get(const std::string& path, std::chrono::seconds limit, wf::StringMap headers) {
  return send("GET", path, "", limit, std::move(headers));
}

Reply Connection::post(const std::string& path, const std::string& body, std::chrono::seconds limit,
                       wf::StringMap headers) {
  return send("POST", path, body, limit, std::move(headers));
}

Reply Connection::send(const std::string& method, const std::string& path, const std::string& body,
                       std::chrono::seconds limit, wf::StringMap headers) {
  headers.emplace("Content-Type", "application/json");
  headers.emplace("Accept", "application/json, text/event-stream"); // MCP demands both
  if (!socket_path_.empty()) {
    headers.emplace("Host", "localhost");
  }
  http::Request request{method, url_.path() + encoded_route(path), std::move(headers), body};
  if (!cookies_.empty()) {
    request.headers["Cookie"] = cookie_header();
  }
  const std::string target = socket_path_.empty() ? url_.origin() + url_.path() + path : path;
  try {
    // A session is closed after an interrupt too.
    http::Socket socket =
        socket_path_.empty()
            ? http::Socket(url_, "", http::Clock::now() + connect_limit, http::OnInterrupt::go_on)
            : http::Socket(connect_to_socket(socket_path_));
    socket.deadline = http::Clock::now() + limit;
    http::Call call(socket, request);
    for (const std::string& cookie : call.headers("Set-Cookie")) {
      keep_cookie(cookie);
    }
    std::string received;
    for (std::string piece; !(piece = call.read()).empty();) {
      if (received.append(piece).size() > reply_limit_mib * 1024 * 1024) {
        throw wf::Error::broken("the reply from " + target + " is past the limit of " +
                                    std::to_string(reply_limit_mib) + " MiB",
                                "make the server's replies smaller");
      }
      socket.deadline = http::Clock::now() + limit;
    }
    return {call.status(), common::valid_utf8(std::move(received))};
  } catch (const http::Failure& failure) {
    if (failure.kind == http::Failure::Kind::unreachable) {
      throw wf::Error::broken("cannot reach " + target + ": " + failure.what(),
                              "start the NeMo Gym resources server, and set `url` to its address");
    }
    throw wf::Error::broken(target + " hung up, or was silent for " +
                                std::to_string(limit.count()) + " s",
                            "read the server's log; if it is only slow, raise `request_seconds`");
  }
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
