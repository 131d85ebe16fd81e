// Tests whether one place can connect to another.
//
//   wf-netprobe listen TOKEN
//     Prints a line of ADDRESS PORT pairs, one for each of its addresses, and sends TOKEN to every
//     caller until its standard input ends.
//   wf-netprobe dial TOKEN [ADDRESS PORT]...
//     Calls them all at once, and prints the first that sends TOKEN, or else "closed".

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <vector>

namespace {

using Clock = std::chrono::steady_clock;

/// Longer than the second after which TCP sends a lost request again.
constexpr std::chrono::milliseconds dial_limit{1500};

union Address {
  sockaddr any;
  sockaddr_in v4;
  sockaddr_in6 v6;
};

int failed(const char* action) {
  std::perror(action);
  return 2;
}

void print_own_addresses(int port) {
  ifaddrs* all = nullptr;
  ::getifaddrs(&all);
  for (const ifaddrs* one = all; one != nullptr; one = one->ifa_next) {
    const auto* address = reinterpret_cast<const Address*>(one->ifa_addr);
    const int family = address != nullptr ? address->any.sa_family : AF_UNSPEC;
    std::array<char, INET6_ADDRSTRLEN> text{};
    if (family == AF_INET) {
      std::printf("%s %d ", ::inet_ntop(family, &address->v4.sin_addr, text.data(), text.size()),
                  port);
    } else if (family == AF_INET6 && address->v6.sin6_scope_id == 0) {
      std::printf("%s %d ", ::inet_ntop(family, &address->v6.sin6_addr, text.data(), text.size()),
                  port);
    }
  }
  ::freeifaddrs(all);
  std::puts("");
  std::fflush(stdout);
}

int serve(std::string_view token) {
  int listener = ::socket(AF_INET6, SOCK_STREAM, 0);
  const int off = 0;
  if (::setsockopt(listener, IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof off) != 0) {
    listener = ::socket(AF_INET, SOCK_STREAM, 0);
  }
  Address own{};
  socklen_t size = sizeof own;
  // listen() without bind() takes a free port on every address.
  if (::listen(listener, SOMAXCONN) != 0 || ::getsockname(listener, &own.any, &size) != 0) {
    return failed("listen");
  }
  print_own_addresses(ntohs(own.v4.sin_port));
  std::array<pollfd, 2> events{{{listener, POLLIN, 0}, {STDIN_FILENO, POLLIN, 0}}};
  while (::poll(events.data(), events.size(), -1) > 0 && events[1].revents == 0) {
    const int caller = ::accept(listener, nullptr, nullptr);
    ::send(caller, token.data(), token.size(), MSG_NOSIGNAL);
    ::close(caller);
  }
  return 0;
}

/// A socket that is connecting, or -1 if that failed at once.
int start_call(const char* host, const char* port) {
  Address address{};
  const bool is_v6 = std::string_view(host).find(':') != std::string_view::npos;
  address.any.sa_family = is_v6 ? AF_INET6 : AF_INET;
  address.v4.sin_port = htons(static_cast<in_port_t>(std::strtol(port, nullptr, 10)));
  ::inet_pton(address.any.sa_family, host,
              is_v6 ? static_cast<void*>(&address.v6.sin6_addr) : &address.v4.sin_addr);
  const int call = ::socket(address.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK, 0);
  return ::connect(call, &address.any, sizeof address) == 0 || errno == EINPROGRESS ? call : -1;
}

int dial(std::string_view token, char** pairs) {
  std::vector<pollfd> calls;
  std::size_t waiting = 0;
  for (char** pair = pairs; pair[0] != nullptr && pair[1] != nullptr; pair += 2) {
    calls.push_back({start_call(pair[0], pair[1]), POLLIN, 0});
    waiting += calls.back().fd >= 0 ? 1U : 0U;
  }
  for (const auto deadline = Clock::now() + dial_limit; waiting > 0 && Clock::now() < deadline;) {
    if (::poll(calls.data(), calls.size(), 100) < 0) {
      return failed("poll");
    }
    for (std::size_t index = 0; index < calls.size(); ++index) {
      if (calls[index].revents == 0) {
        continue;
      }
      std::array<char, 128> answer{};
      if (::read(calls[index].fd, answer.data(), answer.size() - 1) > 0 && answer.data() == token) {
        std::printf("%s port %s\n", pairs[2 * index], pairs[2 * index + 1]);
        return 0;
      }
      calls[index].fd = -1;
      --waiting;
    }
  }
  std::puts("closed");
  return 0;
}

} // namespace

int main(int count, char** words) {
  if (count < 3) {
    std::fputs("usage: wf-netprobe listen TOKEN | dial TOKEN [ADDRESS PORT]...\n", stderr);
    return 2;
  }
  return std::string_view(words[1]) == "listen" ? serve(words[2]) : dial(words[2], words + 3);
}
