#pragma once

// A WebSocket as a plain stream of bytes. Each function carries bytes both ways between `local` and
// the messages on `network`, until either ends, and returns the cause.

#include "support/fd.hpp"

#include <map>
#include <string>

namespace wfcore {

struct WebSocketRequest {
  std::string host;
  std::string target;
  std::map<std::string, std::string> headers;
};

std::string open_websocket(Fd network, Fd local, const WebSocketRequest& request);
std::string accept_websocket(Fd network, Fd local);

} // namespace wfcore
