#pragma once

// What the stateless revision demands of a request before it is served. On stdio, `request` is
// null.

#include "domain/catalog.hpp"
#include "endpoints/http/server.hpp"

namespace wfcore {

/// Whether the rules of the stateless revision apply. They do to an unknown revision too.
bool is_stateless(const httplib::Request* request, const json::value& message);

/// The JSON-RPC error to send with status 400; null if the request may be served.
json::value stateless_refusal(const httplib::Request* request, const json::value& message,
                              const OfferedTool* called);

} // namespace wfcore
