#pragma once

#include "support/url.hpp"

#include <wfcore/host.hpp>

namespace gym {

/// For requests that do no work, so that a stuck server holds up neither planning nor cleanup.
inline constexpr std::chrono::seconds quick_limit{10};

struct Reply {
  int status = 0;
  std::string body; ///< Valid UTF-8.

  bool ok() const { return status >= 200 && status < 300; }
  /// Null if the body is not JSON.
  wf::Json json() const;
  /// "HTTP 500: ...", short enough for a message.
  std::string summary() const;
};

/// HTTP to a resources server. The server knows a session by its cookies, which this keeps, so a
/// copy of an unused connection is a new session.
class Connection {
public:
  /// Throws Error::bad_setting if `url` is malformed.
  explicit Connection(const std::string& url);
  /// For a server on this unix socket.
  static Connection by_socket(std::string path);

  /// Any status is a Reply. These throw Error::broken if none comes.
  Reply get(const std::string& path, std::chrono::seconds limit, wf::StringMap headers = {});
  Reply post(const std::string& path, const std::string& body, std::chrono::seconds limit,
             wf::StringMap headers = {});

private:
  Reply send(const std::string& method, const std::string& path, const std::string& body,
             std::chrono::seconds limit, wf::StringMap headers);
  void keep_cookie(std::string_view header);
  std::string cookie_header() const;

  wfcore::Url url_;
  std::string socket_path_;
  wf::StringMap cookies_;
};

} // namespace gym
