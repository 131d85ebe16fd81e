#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace wfcore {

/// An http, https, ws or wss URL, without its fragment.
struct Url {
  std::string scheme;
  std::string host; ///< In lower case. An IPv6 address has no brackets.
  int port = 0;
  std::string target = "/"; ///< The path and the query, as they were written.
  std::string user{};       ///< Decoded, as is the password.
  std::string password{};

  bool secure() const { return scheme == "https" || scheme == "wss"; }
  bool loopback() const;
  /// For the Host header.
  std::string authority() const;
  std::string origin() const { return scheme + "://" + authority(); }
  /// Without slashes at the end, so that a route can be appended.
  std::string path() const;
  /// Without the question mark.
  std::string query() const;
};

/// Whether a URL may have "USER:PASSWORD@".
enum class Login { refused, allowed };

/// Nothing unless it is such a URL, in printable ASCII.
std::optional<Url> parse_url(std::string_view text, Login login = Login::refused);

/// Whether it can be a request's target: it begins with a slash, and has no space or control.
bool is_target(std::string_view text);

/// The names and values of a query such as "a=1&b=2", decoded.
std::multimap<std::string, std::string> parse_query(std::string_view query);

/// For a segment of a path, or a value in a query.
std::string percent_encoded(std::string_view text);
/// Text with a malformed escape is returned as it is.
std::string percent_decoded(std::string_view text);

} // namespace wfcore
