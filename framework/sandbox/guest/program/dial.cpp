#include "sandbox/guest/program/services.hpp"
#include "sandbox/guest/tcp.hpp"

#include <cstdlib>

namespace wfcore {
namespace {

Fd connect_to_proxy(std::string url) {
  if (const std::size_t scheme = url.find("://"); scheme != std::string::npos) {
    url.erase(0, scheme + 3);
  }
  url = url.substr(0, url.find('/'));
  const std::size_t colon = url.rfind(':');
  const auto port = colon == std::string::npos ? 80 : parse_count(url.substr(colon + 1));
  return connect_to(url.substr(0, colon), static_cast<int>(port));
}

} // namespace

Fd dial(const std::string& host, int port) {
  const char* proxy = std::getenv("http_proxy");
  proxy = proxy != nullptr ? proxy : std::getenv("HTTP_PROXY");
  if (proxy == nullptr || *proxy == '\0') {
    return connect_to(host, port);
  }
  Fd socket = connect_to_proxy(proxy);
  const std::string target = host + ":" + std::to_string(port);
  write_all(socket.get(), "CONNECT " + target + " HTTP/1.1\r\nHost: " + target + "\r\n\r\n");
  // The host says nothing before our greeting, so all that can arrive now is the proxy's answer.
  std::string head;
  for (ReadBuffer buffer; !buffer.ended() && head.find("\r\n\r\n") == std::string::npos;) {
    head += buffer.read(socket.get());
  }
  const std::string status = head.substr(0, head.find('\r'));
  if (status.find(" 200") == std::string::npos) {
    throw std::runtime_error("the proxy refused " + target + ": " + status);
  }
  return socket;
}

} // namespace wfcore
