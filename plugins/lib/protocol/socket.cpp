#include "socket.hpp"

#include <wfcore/host.hpp>

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <fcntl.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <unistd.h>

#include <cstring>

namespace protocol {
namespace {

using wf::Error;

/// How soon an interrupt is noticed.
constexpr int tick_ms = 100;

std::string tls_failure(const SSL* tls) {
  if (const long verdict = SSL_get_verify_result(tls); verdict != X509_V_OK) {
    return std::string("its certificate is not trusted: ") + X509_verify_cert_error_string(verdict);
  }
  const char* reason = ERR_reason_error_string(ERR_peek_error());
  return std::string("TLS failed: ") + (reason != nullptr ? reason : "the connection closed");
}

} // namespace

Socket::Socket(int descriptor) : descriptor_(descriptor) {
  if (descriptor >= 0) {
    ::fcntl(descriptor, F_SETFL, ::fcntl(descriptor, F_GETFL) | O_NONBLOCK);
  }
}

// It delegates, so that the destructor runs if it throws.
Socket::Socket(const Url& url, const std::string& ca_file, Clock::time_point until) : Socket(-1) {
  deadline = until;
  try {
    dial(url);
    if (url.secure()) {
      start_tls(url, ca_file);
    }
  } catch (const Error& error) {
    throw Error::broken(url.origin() + " cannot be reached: " + error.what(),
                        error.fix.empty() ? "start the agent, or mend `url`" : error.fix);
  }
}

Socket::~Socket() {
  if (descriptor_ >= 0) {
    ::close(descriptor_);
  }
}

void Socket::dial(const Url& url) {
  const addrinfo wanted{.ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (const int failure =
          ::getaddrinfo(url.host.c_str(), std::to_string(url.port).c_str(), &wanted, &first)) {
    throw Error::broken(::gai_strerror(failure));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> addresses(first, ::freeaddrinfo);
  int failure = 0;
  for (const addrinfo* address = first; address != nullptr; address = address->ai_next) {
    descriptor_ = ::socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    const bool connected =
        descriptor_ >= 0 && ::connect(descriptor_, address->ai_addr, address->ai_addrlen) == 0;
    failure = connected ? 0 : errno;
    if (failure == EINPROGRESS) {
      await(POLLOUT);
      socklen_t size = sizeof failure;
      ::getsockopt(descriptor_, SOL_SOCKET, SO_ERROR, &failure, &size);
    }
    if (failure == 0) {
      const int on = 1;
      ::setsockopt(descriptor_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
      return;
    }
    ::close(std::exchange(descriptor_, -1));
  }
  throw Error::broken(std::strerror(failure));
}

void Socket::start_tls(const Url& url, const std::string& ca_file) {
  const std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)> context(SSL_CTX_new(TLS_client_method()),
                                                             SSL_CTX_free);
  if (!context ||
      (ca_file.empty() ? SSL_CTX_set_default_verify_paths(context.get())
                       : SSL_CTX_load_verify_file(context.get(), ca_file.c_str())) != 1) {
    throw Error::broken("no certificate could be loaded", "give `ca_file` a PEM file");
  }
  tls_ = {SSL_new(context.get()), SSL_free};
  SSL* tls = tls_.get();
  const char* host = url.host.c_str();
  if (tls == nullptr || SSL_set_fd(tls, descriptor_) != 1 ||
      (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(tls), host) != 1 &&
       (SSL_set1_host(tls, host) != 1 || SSL_set_tlsext_host_name(tls, host) != 1))) {
    throw Error::broken("TLS could not be set up");
  }
  SSL_set_min_proto_version(tls, TLS1_2_VERSION);
  SSL_set_verify(tls, SSL_VERIFY_PEER, nullptr);
  // Many servers send no close_notify, and HTTP and WebSocket notice a cut by themselves.
  SSL_set_options(tls, SSL_OP_IGNORE_UNEXPECTED_EOF);
  ERR_clear_error();
  for (int result = 0; (result = SSL_connect(tls)) != 1;) {
    if (!await_tls(result)) {
      throw Error::broken(tls_failure(tls), "mend `url`, or name its authority in `ca_file`");
    }
  }
}

void Socket::await(short event) const {
  for (pollfd wanted{descriptor_, event, 0}; wanted.revents == 0; ::poll(&wanted, 1, tick_ms)) {
    if (wf::cancelled()) {
      throw Error::broken("interrupted");
    }
    if (Clock::now() >= deadline) {
      throw Error::refused("it did not answer in time");
    }
  }
}

/// Waits for what OpenSSL needs to go on. False if it cannot.
bool Socket::await_tls(int result) const {
  const int need = SSL_get_error(tls_.get(), result);
  if (need != SSL_ERROR_WANT_READ && need != SSL_ERROR_WANT_WRITE) {
    return false;
  }
  await(need == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT);
  return true;
}

bool Socket::readable(std::chrono::milliseconds patience) const {
  pollfd wanted{descriptor_, POLLIN, 0};
  return (tls_ && SSL_pending(tls_.get()) > 0) || Clock::now() >= deadline || wf::cancelled() ||
         ::poll(&wanted, 1, static_cast<int>(patience.count())) > 0;
}

std::size_t Socket::read(std::span<char> buffer) {
  if (tls_) {
    await(POLLIN | POLLOUT); // For the deadline, which a steady sender would otherwise never meet.
    std::size_t count = 0;
    ERR_clear_error();
    while (SSL_read_ex(tls_.get(), buffer.data(), buffer.size(), &count) != 1 && await_tls(0)) {
    }
    return count;
  }
  while (true) {
    await(POLLIN);
    const ssize_t count = ::recv(descriptor_, buffer.data(), buffer.size(), 0);
    if (count >= 0 || (errno != EAGAIN && errno != EINTR)) {
      return count > 0 ? static_cast<std::size_t>(count) : 0;
    }
  }
}

void Socket::write(std::string_view bytes) {
  while (!bytes.empty()) {
    std::size_t count = 0;
    bool open = true;
    if (tls_) {
      ERR_clear_error();
      open = SSL_write_ex(tls_.get(), bytes.data(), bytes.size(), &count) == 1 || await_tls(0);
    } else {
      await(POLLOUT);
      const ssize_t sent = ::send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
      open = sent >= 0 || errno == EAGAIN || errno == EINTR;
      count = sent > 0 ? static_cast<std::size_t>(sent) : 0;
    }
    if (!open) {
      throw Error::refused("it closed the connection");
    }
    bytes.remove_prefix(count);
  }
}

} // namespace protocol
