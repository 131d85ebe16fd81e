#include "sandbox/guest/tcp.hpp"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <cstdint>

namespace wfcore {
namespace {

sockaddr_in parse_address(const std::string& address, int port) {
  sockaddr_in parsed{.sin_family = AF_INET, .sin_port = htons(static_cast<std::uint16_t>(port))};
  if (::inet_pton(AF_INET, address.c_str(), &parsed.sin_addr) != 1) {
    throw std::system_error(EINVAL, std::generic_category(), address + " is no IPv4 address");
  }
  return parsed;
}

/// Accepted sockets inherit TCP_NODELAY from their listener.
Fd new_socket() {
  Fd socket(checked(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket"));
  const int on = 1;
  ::setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  return socket;
}

/// Calls `bind` or `connect` on a new Unix socket.
Fd unix_socket(const std::string& path, int (*attach)(int, const sockaddr*, socklen_t)) {
  const std::size_t name = path.rfind('/') + 1;
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof address.sun_path - 1, name);
  const std::string action = "cannot use the socket " + path;
  checked(::chdir(path.substr(0, name).c_str()), action.c_str());
  Fd socket(checked(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), action.c_str()));
  checked(attach(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address),
          action.c_str());
  return socket;
}

} // namespace

Listener listen_on(const std::string& address, int port) {
  sockaddr_in bound = parse_address(address, port);
  auto* generic = reinterpret_cast<sockaddr*>(&bound);
  socklen_t size = sizeof bound;
  Fd socket = new_socket();
  const std::string action =
      "cannot listen on " + address + (port != 0 ? ":" + std::to_string(port) : "");
  checked(::bind(socket.get(), generic, size), action.c_str());
  checked(::listen(socket.get(), SOMAXCONN), action.c_str());
  checked(::getsockname(socket.get(), generic, &size), action.c_str());
  set_nonblocking(socket.get());
  return {std::move(socket), ntohs(bound.sin_port)};
}

Fd connect_to(const std::string& address, int port) {
  const sockaddr_in peer = parse_address(address, port);
  Fd socket = new_socket();
  const std::string action = "cannot connect to " + address + ":" + std::to_string(port);
  checked(::connect(socket.get(), reinterpret_cast<const sockaddr*>(&peer), sizeof peer),
          action.c_str());
  return socket;
}

Fd listen_at(const std::string& path) {
  Fd socket = unix_socket(path, ::bind);
  ::chmod(path.c_str(), S_IRUSR | S_IWUSR);
  checked(::listen(socket.get(), SOMAXCONN), path.c_str());
  set_nonblocking(socket.get());
  return socket;
}

Fd connect_at(const std::string& path) {
  return unix_socket(path, ::connect);
}

Fd duplicate(const Fd& original) {
  return Fd(checked(::fcntl(original.get(), F_DUPFD_CLOEXEC, 3), "dup"));
}

Fd accept_from(const Listener& listener) {
  return Fd(::accept4(listener.socket.get(), nullptr, nullptr, SOCK_CLOEXEC));
}

} // namespace wfcore
