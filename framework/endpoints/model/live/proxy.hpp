#pragma once

#include "support/http/call.hpp"

#include <functional>

namespace wfcore {

/// The proxy that `https_proxy`, `http_proxy` or `all_proxy` names for this server, in lower or
/// upper case. Nothing for the loopback, or a host in `no_proxy`. `variable` gives null for one
/// that is unset. Throws Error::bad_input for a proxy that is not http://.
std::optional<Url> proxy_for(const Url& server,
                             const std::function<const char*(const char*)>& variable);

/// With the login of the proxy's URL, if it has one.
http::Request with_proxy_login(http::Request request, const Url& proxy);
/// The CONNECT that asks `proxy` for a tunnel to `server`.
http::Request tunnel_request(const Url& server, const Url& proxy);

} // namespace wfcore
