#include "sandbox/detached/carry.hpp"

#include "base/error.hpp"
#include "endpoints/model/live/proxy.hpp"
#include "sandbox/guest/resumable.hpp"
#include "sandbox/guest/tcp.hpp"
#include "sandbox/guest/websocket/websocket.hpp"
#include "support/http/call.hpp"

#include <cstdlib>
#include <future>

namespace wfcore {
namespace {

/// For a connection to be made, and for one that has fallen silent.
constexpr auto connection_limit = 10s;

struct PortAddress {
  Url url;
  StringMap headers;
  std::string ca_file;
};

/// Throws Error::bad_input if the reply is of no use, which asking again would not mend.
PortAddress ask_for_address(const GuestSite& site) {
  const Instance& provider = *site.provider;
  const auto reply = provider.call_optional("expose", provider.library().provider.expose,
                                            {{"name", site.sandbox}, {"port", site.port}});
  if (!reply) {
    throw Error::bad_input("the provider declares the feature 'ports', but has no expose");
  }
  const std::optional<Url> url = parse_url(text_at(*reply, "url"));
  if (!url) {
    throw Error::bad_input("expose gave no http, https, ws or wss URL without a login");
  }
  StringMap headers = string_map_at(*reply, "headers");
  for (const auto& [name, value] : headers) {
    if (name.empty() || (name + value).find_first_of("\r\n") != std::string::npos ||
        name.size() + value.size() > 60000) {
      throw Error::bad_input("expose gave a header that is empty, too long or has a line break");
    }
  }
  return {*url, std::move(headers), text_at(*reply, "ca_file")};
}

std::unique_ptr<http::Socket> dial_address(const PortAddress& address) {
  Url server = address.url;
  server.scheme = server.secure() ? "https" : "http";
  const std::optional<Url> proxy = proxy_for(server, std::getenv);
  // Not stopped by an interrupt, since the guest must still be told to end its commands.
  auto socket =
      std::make_unique<http::Socket>(proxy.value_or(server), address.ca_file,
                                     Clock::now() + connection_limit, [] { return false; });
  if (proxy) {
    const http::Call tunnel(*socket, tunnel_request(server, *proxy));
    if (tunnel.status() != 200) {
      throw Error::broken(fmt::format("the proxy answered with HTTP {}", tunnel.status()));
    }
    if (server.secure()) {
      socket->start_tls(server, address.ca_file);
    }
  }
  return socket;
}

/// One WebSocket, as a plain socket. Two threads do the framing and the TLS.
class PortConnection {
public:
  explicit PortConnection(const PortAddress& address) {
    std::unique_ptr<http::Socket> socket = dial_address(address);
    auto [outer, inner] = make_socket_pair();
    auto [framed, plain] = make_socket_pair();
    plain_ = std::move(plain);
    wire_ = duplicate(outer);
    relaying_ = std::async(
        std::launch::async, [](auto network, Fd end) { network->relay(end.release()); },
        std::move(socket), std::move(outer));
    framing_ =
        std::async(std::launch::async, open_websocket, std::move(inner), std::move(framed),
                   WebSocketRequest{address.url.authority(), address.url.target, address.headers});
  }
  PortConnection(const PortConnection&) = delete;
  PortConnection& operator=(const PortConnection&) = delete;
  ~PortConnection() { ::shutdown(wire_.get(), SHUT_RDWR); }

  Fd take_socket() { return std::move(plain_); }
  /// Waits for that.
  std::string ending() { return framing_.get(); }

private:
  Fd plain_;
  Fd wire_;
  std::future<void> relaying_;
  std::future<std::string> framing_;
};

class PortCarrier {
public:
  PortCarrier(const GuestSite& site, Fd local)
      : site_(site), stream_(std::move(local)), disruption_(site) {}

  void run() {
    for (int farewells = 0; farewells < 2; farewells += stream_.ended() ? 1 : 0) {
      while (!stream_.ended() && Clock::now() < disruption_.next_attempt()) {
        pollfd event = stream_.wanted();
        ::poll(&event, 1, poll_timeout(disruption_.next_attempt()));
        stream_.fill();
      }
      try {
        if (carry_on_one_connection()) {
          return;
        }
      } catch (const Error& error) {
        if (error.status == WF_BAD_INPUT) {
          throw;
        }
        // The URL's path and query may hold a token.
        const std::string place = address_ ? address_->url.origin() : "expose";
        // The first attempts come before the guest listens, which is no fault of the address.
        if (++refusals_ % 4 == 0) {
          address_.reset();
        }
        disruption_.note_failure(fmt::format("{}: {}", place, error.what()));
      }
    }
  }

private:
  /// True once the guest has been ended. Throws if it was not heard at all.
  bool carry_on_one_connection() {
    if (!address_) {
      address_ = ask_for_address(site_);
    }
    PortConnection web(*address_);
    Fd socket = web.take_socket();
    write_all(socket.get(), encode_frame(FrameType::open, 0, site_.secret));
    LinkConnection connection(stream_, std::move(socket));
    const Clock::time_point began = Clock::now();
    bool said_end = false;
    bool open = true;
    while (open && Clock::now() - std::max(began, connection.last_heard()) < connection_limit) {
      std::array events{stream_.wanted(), connection.wanted()};
      ::poll(events.data(), events.size(), LinkConnection::heartbeat.count());
      stream_.fill();
      if (stream_.ended() && !std::exchange(said_end, true)) {
        connection.say_end();
      }
      open = connection.step();
    }
    if (connection.last_heard() < began) {
      throw Error::broken(open ? "it did not answer in time" : web.ending());
    }
    disruption_.end();
    refusals_ = 0;
    return said_end;
  }

  const GuestSite& site_;
  ResumableStream stream_;
  Disruption disruption_;
  std::optional<PortAddress> address_;
  int refusals_ = 0;
};

} // namespace

void carry_by_port(const GuestSite& site, Fd local) {
  PortCarrier(site, std::move(local)).run();
}

} // namespace wfcore
