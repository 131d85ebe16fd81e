#include "support/url.hpp"

#include "support/text.hpp"

#include <boost/url/encode.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/parse_query.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

namespace wfcore {
namespace {

namespace urls = boost::urls;

bool has_usable_host(const urls::url_view& origin) {
  return origin.host_type() == urls::host_type::ipv6 ||
         (!origin.encoded_host().empty() &&
          std::ranges::all_of(origin.encoded_host(), urls::unreserved_chars));
}

} // namespace

bool Url::loopback() const {
  const auto address = urls::parse_ipv4_address(host);
  return host == "localhost" || host == "::1" || (address && address->is_loopback());
}

std::string Url::authority() const {
  return (contains(host, ":") ? "[" + host + "]" : host) +
         (port == (secure() ? 443 : 80) ? "" : ":" + std::to_string(port));
}

std::string Url::path() const {
  const std::string whole = target.substr(0, target.find('?'));
  return whole.substr(0, whole.find_last_not_of('/') + 1);
}

std::string Url::query() const {
  return contains(target, "?") ? target.substr(target.find('?') + 1) : "";
}

bool is_target(std::string_view text) {
  return text.starts_with('/') &&
         std::ranges::all_of(text, [](char letter) { return letter > ' ' && letter < 0x7f; });
}

std::optional<Url> parse_url(std::string_view text, Login login) {
  // The target is kept as written: servers accept characters in it, such as '|', that RFC 3986
  // and so Boost.URL refuse.
  text = text.substr(0, text.find('#'));
  const std::string_view before = text.substr(0, text.find_first_of("/?", text.find("://") + 3));
  const std::string_view target = text.substr(before.size());
  const auto origin = urls::parse_absolute_uri(before);
  if (!origin || !has_usable_host(*origin) || (origin->has_userinfo() && login != Login::allowed)) {
    return std::nullopt;
  }
  Url url{.scheme = lower_case(origin->scheme()),
          .host = lower_case(origin->host_address()),
          .target = (target.starts_with('/') ? "" : "/") + std::string(target),
          .user = origin->user(),
          .password = origin->password()};
  const int default_port = url.secure() ? 443 : 80;
  url.port = origin->has_port() ? origin->port_number() : default_port;
  const bool known = url.secure() || url.scheme == "http" || url.scheme == "ws";
  return known && url.port != 0 && is_target(url.target) ? std::optional(url) : std::nullopt;
}

std::optional<Url> parse_httplib_url(std::string_view text) {
  const std::optional<Url> url = parse_url(text);
  const bool misread = url && contains(url->host, ":") &&
                       url->host.find_first_not_of("0123456789:") != std::string::npos;
  return url && url->scheme.starts_with("http") && !misread ? url : std::nullopt;
}

std::multimap<std::string, std::string> parse_query(std::string_view query) {
  std::multimap<std::string, std::string> values;
  if (const auto pairs = urls::parse_query(query); pairs && !query.empty()) {
    for (const auto& pair : *pairs) {
      values.emplace(pair.key.decode(), pair.value.decode());
    }
  }
  return values;
}

std::string percent_encoded(std::string_view text) {
  return urls::encode(text, urls::unreserved_chars);
}

std::string percent_decoded(std::string_view text) {
  const auto encoded = urls::make_pct_string_view(text);
  return encoded ? encoded->decode() : std::string(text);
}

} // namespace wfcore
