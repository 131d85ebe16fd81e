#pragma once

#include "support/fd.hpp"

#include <netinet/in.h>

#include <functional>
#include <string>
#include <thread>

namespace wfcore::test {

/// Listens on a free loopback port and hands each connection to `serve`, as a sandbox's route does.
class Loopback {
public:
  explicit Loopback(const std::function<void(Fd)>& serve)
      : listener_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    checked(::bind(listener_.get(), generic, size), "bind");
    checked(::listen(listener_.get(), SOMAXCONN), "listen");
    checked(::getsockname(listener_.get(), generic, &size), "getsockname");
    port_ = ntohs(address.sin_port);
    acceptor_ = std::jthread([this, serve] {
      while (Fd connection{::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)}) {
        serve(std::move(connection));
      }
    });
  }
  ~Loopback() { ::shutdown(listener_.get(), SHUT_RDWR); }

  int port() const { return port_; }
  std::string origin() const { return "http://127.0.0.1:" + std::to_string(port_); }

private:
  Fd listener_;
  int port_ = 0;
  std::jthread acceptor_;
};

} // namespace wfcore::test
