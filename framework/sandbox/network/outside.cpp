#include "sandbox/network/outside.hpp"

#include "base/text.hpp"
#include "support/host_pattern.hpp"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>

#include <cstring>
#include <fstream>
#include <memory>

namespace wfcore {
namespace {

in_addr_t ipv4_of(const sockaddr* address) {
  return reinterpret_cast<const sockaddr_in*>(address)->sin_addr.s_addr;
}

/// Whether it is a bridge, and not the machine's own way out.
bool is_inner_bridge(int socket, const char* device) {
  ethtool_drvinfo driver{};
  driver.cmd = ETHTOOL_GDRVINFO;
  ifreq request{};
  std::strncpy(request.ifr_name, device, IFNAMSIZ - 1);
  request.ifr_data = reinterpret_cast<char*>(&driver);
  if (::ioctl(socket, SIOCETHTOOL, &request) != 0 || std::string_view(driver.driver) != "bridge") {
    return false;
  }
  std::ifstream routes("/proc/self/net/route");
  for (std::string line; std::getline(routes, line);) {
    if (line.starts_with(std::string(device) + "\t00000000\t")) {
      return false;
    }
  }
  return true;
}

} // namespace

bool belongs_to_host(const std::string& address) {
  // The last three are the metadata services of Alibaba Cloud, Azure and Oracle Cloud.
  static const Strings reserved{"0.0.0.0/8",       "127.0.0.0/8",   "169.254.0.0/16", "224.0.0.0/3",
                                "100.100.100.200", "168.63.129.16", "192.0.0.192"};
  sockaddr_in peer{.sin_family = AF_INET, .sin_port = htons(1)};
  ifaddrs* first = nullptr;
  if (::inet_pton(AF_INET, address.c_str(), &peer.sin_addr) != 1 || any_covers(reserved, address) ||
      ::getifaddrs(&first) != 0) {
    return true;
  }
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> devices(first, ::freeifaddrs);
  const in_addr_t wanted = peer.sin_addr.s_addr;
  const Fd probe(checked(::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0), "socket"));
  for (const ifaddrs* device = first; device != nullptr; device = device->ifa_next) {
    if (device->ifa_addr == nullptr || device->ifa_addr->sa_family != AF_INET) {
      continue;
    }
    const in_addr_t own = ipv4_of(device->ifa_addr);
    const bool on_link = ((own ^ wanted) & ipv4_of(device->ifa_netmask)) == 0;
    if (own == wanted || (on_link && ((device->ifa_flags & IFF_LOOPBACK) != 0 ||
                                      is_inner_bridge(probe.get(), device->ifa_name)))) {
      return true;
    }
  }
  // A local route makes a whole range the machine's own. This asks for the route, and sends
  // nothing.
  sockaddr source{};
  socklen_t size = sizeof source;
  return ::connect(probe.get(), reinterpret_cast<const sockaddr*>(&peer), sizeof peer) == 0 &&
         ::getsockname(probe.get(), &source, &size) == 0 && ipv4_of(&source) == wanted;
}

Strings outside_addresses(const std::string& name) {
  const addrinfo hints{.ai_family = AF_INET, .ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (::getaddrinfo(name.c_str(), nullptr, &hints, &first) != 0) {
    return {};
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> found(first, ::freeaddrinfo);
  Strings addresses;
  for (const addrinfo* entry = first; entry != nullptr; entry = entry->ai_next) {
    const in_addr_t address = ipv4_of(entry->ai_addr);
    std::array<char, INET_ADDRSTRLEN> text{};
    if (::inet_ntop(AF_INET, &address, text.data(), text.size()) != nullptr &&
        !belongs_to_host(text.data())) {
      addresses.emplace_back(text.data());
    }
  }
  return addresses;
}

Fd dial_outside(const Strings& addresses, int port) {
  for (const std::string& address : addresses) {
    sockaddr_in peer{.sin_family = AF_INET, .sin_port = htons(static_cast<std::uint16_t>(port))};
    if (::inet_pton(AF_INET, address.c_str(), &peer.sin_addr) != 1 || belongs_to_host(address)) {
      continue;
    }
    Fd socket(checked(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket"));
    const int on = 1;
    const int retries = 4; // about 30 s
    ::setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    ::setsockopt(socket.get(), IPPROTO_TCP, TCP_SYNCNT, &retries, sizeof retries);
    if (::connect(socket.get(), reinterpret_cast<const sockaddr*>(&peer), sizeof peer) == 0) {
      return socket;
    }
  }
  return {};
}

} // namespace wfcore
