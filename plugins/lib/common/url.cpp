#include "common/url.hpp"

#include "common/text.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <charconv>

namespace common {
namespace {

bool is_unreserved(unsigned char letter) {
  return (letter < 0x80 && std::isalnum(letter) != 0) ||
         std::string_view("-._~").find(static_cast<char>(letter)) != std::string_view::npos;
}

/// Takes ":PORT" off the end. False if that is there and is no port.
bool take_port(std::string_view& authority, int& port) {
  const std::size_t colon = authority.rfind(':');
  if (colon == std::string_view::npos || authority.ends_with(']')) {
    return true;
  }
  const char* end = authority.data() + authority.size();
  const auto read = std::from_chars(authority.data() + colon + 1, end, port);
  authority = authority.substr(0, colon);
  return read.ec == std::errc() && read.ptr == end && port > 0 && port < 65536;
}

} // namespace

bool Url::loopback() const {
  in_addr address{};
  return host == "localhost" || host == "::1" ||
         (::inet_pton(AF_INET, host.c_str(), &address) == 1 && ntohl(address.s_addr) >> 24 == 127);
}

std::string Url::authority() const {
  return (host.find(':') == std::string::npos ? host : "[" + host + "]") +
         (port == (secure() ? 443 : 80) ? "" : ":" + std::to_string(port));
}

bool is_target(std::string_view text) {
  return text.starts_with('/') &&
         std::ranges::all_of(text, [](char letter) { return letter > ' ' && letter < 0x7f; });
}

std::optional<Url> parse_url(std::string_view text) {
  const std::size_t joint = text.find("://");
  Url url{lower_case(text.substr(0, joint))};
  if (joint == std::string_view::npos ||
      !(url.secure() || url.scheme == "http" || url.scheme == "ws")) {
    return std::nullopt;
  }
  text = text.substr(joint + 3);
  text = text.substr(0, text.find('#'));
  std::string_view authority = text.substr(0, text.find_first_of("/?"));
  text.remove_prefix(authority.size());
  url.target = (text.starts_with('/') ? "" : "/") + std::string(text);
  url.port = url.secure() ? 443 : 80;
  if (!take_port(authority, url.port) || authority.empty() || !is_target(url.target)) {
    return std::nullopt;
  }
  const bool bracketed = authority.starts_with('[') && authority.ends_with(']');
  url.host = lower_case(bracketed ? authority.substr(1, authority.size() - 2) : authority);
  in6_addr address{};
  const bool valid = bracketed ? ::inet_pton(AF_INET6, url.host.c_str(), &address) == 1
                               : std::ranges::all_of(url.host, is_unreserved);
  return valid ? std::optional(url) : std::nullopt;
}

std::optional<Url> parse_httplib_url(std::string_view text) {
  const std::optional<Url> url = parse_url(text);
  const bool misread = url && contains(url->host, ":") &&
                       url->host.find_first_not_of("0123456789:") != std::string::npos;
  return url && url->scheme.starts_with("http") && !misread ? url : std::nullopt;
}

std::string percent_encoded(std::string_view text) {
  constexpr std::string_view hex = "0123456789ABCDEF";
  std::string encoded;
  for (const char letter : text) {
    if (const auto byte = static_cast<unsigned char>(letter); is_unreserved(byte)) {
      encoded += letter;
    } else {
      encoded += {'%', hex[byte / 16], hex[byte % 16]};
    }
  }
  return encoded;
}

} // namespace common
