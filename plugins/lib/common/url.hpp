#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace common {

struct Url {
  std::string scheme;
  std::string host; ///< In lower case; an IPv6 address has no brackets.
  int port = 0;
  std::string target = "/"; ///< The path and the query.

  bool secure() const { return scheme == "https" || scheme == "wss"; }
  bool loopback() const;
  /// For the Host header.
  std::string authority() const;
  std::string origin() const { return scheme + "://" + authority(); }
};

/// Nothing unless it is an http, https, ws or wss URL of printable ASCII, with no user's name.
std::optional<Url> parse_url(std::string_view text);

/// The same for cpp-httplib, which takes only http and https, and no IPv6 address with a letter.
std::optional<Url> parse_httplib_url(std::string_view text);

/// Whether it can be a request's target: it begins with a slash, and has no space or control.
bool is_target(std::string_view text);

/// For a segment of a path.
std::string percent_encoded(std::string_view text);

} // namespace common
