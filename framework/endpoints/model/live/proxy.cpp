#include "endpoints/model/live/proxy.hpp"

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <httplib.h>

namespace wfcore {
namespace {

/// An entry of `no_proxy` is "*", or a host with or without its port. It covers subdomains.
bool bypasses_proxy(const Url& server, std::string_view entry) {
  entry.remove_prefix(entry.starts_with("*.") ? 2 : entry.starts_with('.') ? 1 : 0);
  const std::string suffix = "." + std::string(entry);
  return entry == "*" || ("." + server.host).ends_with(suffix) ||
         fmt::format(".{}:{}", server.host, server.port).ends_with(suffix);
}

} // namespace

std::optional<Url> proxy_for(const Url& server,
                             const std::function<const char*(const char*)>& variable) {
  const auto value_of = [&](const std::string& name) {
    const char* value = variable(name.c_str());
    value = value != nullptr ? value : variable(boost::to_upper_copy(name).c_str());
    return std::string(trim(value != nullptr ? value : ""));
  };
  Strings bypassed;
  boost::split(bypassed, boost::to_lower_copy(value_of("no_proxy")), boost::is_any_of(", "));
  const std::string own = server.scheme + "_proxy";
  const std::string name = value_of(own).empty() ? "all_proxy" : own;
  const std::string text = value_of(name);
  if (text.empty() || server.loopback() || std::ranges::any_of(bypassed, [&](const auto& entry) {
        return !entry.empty() && bypasses_proxy(server, entry);
      })) {
    return std::nullopt;
  }
  auto proxy = parse_url(contains(text, "://") ? text : "http://" + text, Login::allowed);
  if (!proxy || proxy->scheme != "http") {
    // The value is not quoted, since it may hold a password.
    throw Error::bad_input(fmt::format("{} does not name an http:// proxy", name));
  }
  return proxy;
}

http::Request with_proxy_login(http::Request request, const Url& proxy) {
  if (!proxy.user.empty()) {
    request.headers.insert(
        httplib::make_basic_authentication_header(proxy.user, proxy.password, true));
  }
  return request;
}

http::Request tunnel_request(const Url& server, const Url& proxy) {
  const std::string host = contains(server.host, ":") ? "[" + server.host + "]" : server.host;
  const std::string target = fmt::format("{}:{}", host, server.port);
  return with_proxy_login({"CONNECT", target, {{"Host", target}}}, proxy);
}

} // namespace wfcore
