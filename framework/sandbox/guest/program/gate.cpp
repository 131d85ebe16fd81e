// The kernel does the TCP. A packet from OWN:p to REMOTE:q is written back as one from REMOTE:p to
// a listener of the gate's, and that listener's packets are turned back likewise. The first packet
// waits for the worker's word, so a connection that is refused outside is refused inside.

#include "sandbox/guest/program/gate.hpp"

#include "sandbox/guest/gate_protocol.hpp"
#include "sandbox/guest/multiplexer.hpp"
#include "sandbox/guest/tcp.hpp"

#include <arpa/inet.h>
#include <linux/if_tun.h>
#include <net/if.h>
#include <net/route.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>

#include <chrono>
#include <cstring>
#include <map>
#include <mutex>

namespace wfcore {
namespace {

/// An IPv4 packet without options, which holds TCP or UDP.
struct Packet {
  static constexpr std::size_t header = 20;
  std::string bytes;

  bool is_whole(char protocol, std::size_t own_header) const {
    return bytes.size() >= header + own_header && bytes[0] == 0x45 && bytes[9] == protocol &&
           (word(6) & 0x3fffU) == 0;
  }
  unsigned word(std::size_t at) const {
    return static_cast<unsigned char>(bytes[at]) * 256U + static_cast<unsigned char>(bytes[at + 1]);
  }
  void set_word(std::size_t at, std::size_t value) {
    bytes[at] = static_cast<char>(value >> 8U);
    bytes[at + 1] = static_cast<char>(value);
  }
  void set_checksum(std::size_t at, unsigned sum) {
    while (sum > 0xffff) {
      sum = (sum & 0xffffU) + (sum >> 16U);
    }
    set_word(at, ~sum);
  }

  unsigned source_port() const { return word(header); }
  unsigned target_port() const { return word(header + 2); }
  std::string target() const {
    std::array<char, INET_ADDRSTRLEN> text{};
    return ::inet_ntop(AF_INET, &bytes[16], text.data(), text.size());
  }
  bool opens_connection() const { return (bytes[header + 13] & 0x12) == 0x02; }
  std::string sequence() const { return bytes.substr(header + 4, 4); }

  /// Swaps the addresses, which changes no checksum, and sets the ports.
  void turn_round(unsigned from_port, unsigned to_port) {
    std::swap_ranges(&bytes[12], &bytes[16], &bytes[16]);
    set_word(header, from_port);
    set_word(header + 2, to_port);
  }
  void turn_round_tcp(unsigned from_port, unsigned to_port) {
    const unsigned without_ports = (~word(header + 16) & 0xffffU) + (~source_port() & 0xffffU) +
                                   (~target_port() & 0xffffU); // RFC 1624
    turn_round(from_port, to_port);
    set_checksum(header + 16, without_ports + from_port + to_port);
  }
  void answer_udp(const std::string& payload) {
    turn_round(target_port(), source_port());
    bytes.replace(header + 8, bytes.npos, payload);
    set_word(2, bytes.size());
    set_word(header + 4, bytes.size() - header);
    set_word(header + 6, 0);
    set_word(10, 0);
    unsigned sum = 0;
    for (std::size_t at = 0; at < header; at += 2) {
      sum += word(at);
    }
    set_checksum(10, sum);
  }
};

Fd make_default_route(const std::string& address) {
  Fd device(checked(::open("/dev/net/tun", O_RDWR | O_CLOEXEC), "/dev/net/tun"));
  const Fd control(checked(::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0), "socket"));
  ifreq request{};
  std::strncpy(request.ifr_name, "eth0", IFNAMSIZ);
  request.ifr_flags = IFF_TUN | IFF_NO_PI;
  checked(::ioctl(device.get(), TUNSETIFF, &request), "cannot make a TUN device");
  sockaddr_in own{.sin_family = AF_INET};
  ::inet_pton(AF_INET, address.c_str(), &own.sin_addr);
  std::memcpy(&request.ifr_addr, &own, sizeof own);
  checked(::ioctl(control.get(), SIOCSIFADDR, &request), "cannot set the address");
  request.ifr_mtu = 65000;
  checked(::ioctl(control.get(), SIOCSIFMTU, &request), "cannot set the MTU");
  request.ifr_flags = IFF_UP | IFF_RUNNING;
  checked(::ioctl(control.get(), SIOCSIFFLAGS, &request), "cannot bring the device up");
  rtentry route{};
  route.rt_dst.sa_family = AF_INET;
  route.rt_genmask.sa_family = AF_INET;
  route.rt_flags = RTF_UP;
  route.rt_dev = request.ifr_name;
  checked(::ioctl(control.get(), SIOCADDRT, &route), "cannot add the route");
  return device;
}

class Gate {
public:
  explicit Gate(const std::string& address)
      : address_(address), device_(make_default_route(address)),
        wake_(checked(::eventfd(0, EFD_CLOEXEC), "eventfd")) {}

  void read_packets() {
    for (ReadBuffer buffer; !buffer.ended();) {
      Packet packet{std::string(buffer.read(device_.get()))};
      if (packet.is_whole(IPPROTO_TCP, 20)) {
        take_tcp(std::move(packet));
      } else if (packet.is_whole(IPPROTO_UDP, 8) && packet.target_port() == 53) {
        run_apart([this, packet]() mutable { answer_query(packet); });
      }
    }
  }

  void serve_worker() {
    Multiplexer link(Multiplexer::Side::guest, STDIN_FILENO, STDOUT_FILENO, [this] {
      auto [ours, theirs] = make_socket_pair();
      run_apart([this, stream = std::move(theirs)] { connect_inwards(stream); });
      return std::move(ours);
    });
    link.run(wake_.get(), [&] {
      eventfd_t count = 0;
      ::eventfd_read(wake_.get(), &count);
      const std::lock_guard lock(mutex_);
      for (Fd& socket : std::exchange(opening_, {})) {
        link.open(std::move(socket));
      }
      return true;
    });
  }

private:
  using Time = std::chrono::steady_clock;
  /// A packet's target address, source port and target port.
  using Key = std::tuple<std::string, unsigned, unsigned>;
  /// The ports that such a packet gets. They are zero while the worker decides.
  struct Turn {
    unsigned from_port = 0;
    unsigned to_port = 0;
    std::string first_sequence{};
    Time::time_point expires = Time::time_point::max();
  };

  /// Sends the line on a new stream.
  Fd ask(const std::string& line) {
    auto [ours, theirs] = make_socket_pair();
    write_all(ours.get(), line + "\n");
    const std::lock_guard lock(mutex_);
    opening_.push_back(std::move(theirs));
    ::eventfd_write(wake_.get(), 1);
    return std::move(ours);
  }

  void answer_query(Packet& packet) {
    if (const auto query = NameQuery::parse(packet.bytes.substr(Packet::header + 8))) {
      const std::string answer = read_short_line(ask("name " + query->name).get());
      if (answer.empty()) {
        return; // too many streams are open, and the program will ask again
      }
      std::vector<std::string> addresses;
      for (std::size_t at = 1; at < answer.size(); at += addresses.back().size() + 1) {
        addresses.push_back(answer.substr(at, answer.find(' ', at) - at));
      }
      packet.answer_udp(query->answer(addresses));
      write_all(device_.get(), packet.bytes);
    }
  }

  void take_tcp(Packet packet) {
    const Key key{packet.target(), packet.source_port(), packet.target_port()};
    const std::lock_guard lock(mutex_);
    const auto known = turns_.find(key);
    if (packet.opens_connection() &&
        (known == turns_.end() || known->second.first_sequence != packet.sequence())) {
      if (const auto now = Time::now(); now > next_sweep_) {
        std::erase_if(turns_, [now](const auto& entry) { return entry.second.expires < now; });
        next_sweep_ = now + std::chrono::seconds(5);
      }
      turns_[key] = {.first_sequence = packet.sequence()};
      run_apart([this, packet]() mutable { connect_outwards(packet); });
    } else if (known != turns_.end() && known->second.to_port != 0) {
      packet.turn_round_tcp(known->second.from_port, known->second.to_port);
      write_all(device_.get(), packet.bytes);
    }
  }

  void connect_outwards(Packet& first) {
    constexpr int handshake_ms = 10000;
    const std::string target = first.target();
    const unsigned client = first.source_port();
    const unsigned port = first.target_port();
    const Key outwards{target, client, port};
    const Fd stream = ask("tcp " + target + " " + std::to_string(port));
    const std::string answer = read_short_line(stream.get());
    Listener listener = listen_on(address_);
    const Key inwards{target, listener.port, client};
    if (answer != "+") {
      ::shutdown(listener.socket.get(), SHUT_RDWR); // so that the kernel resets the connection
    }
    std::unique_lock lock(mutex_);
    if (answer.empty()) {
      turns_.erase(outwards); // too many streams are open, and the program will try again
      return;
    }
    turns_[outwards] = {client, static_cast<unsigned>(listener.port), first.sequence()};
    turns_[inwards] = {port, client, first.sequence()};
    lock.unlock();
    first.turn_round_tcp(client, listener.port);
    write_all(device_.get(), first.bytes);
    pollfd arrived{listener.socket.get(), POLLIN, 0};
    if (answer == "+" && ::poll(&arrived, 1, handshake_ms) > 0) {
      const Fd connection = accept_from(listener);
      listener.socket.close();
      join_sockets(connection.get(), stream.get());
    }
    // The last packets are still to come, unless a newer connection has taken these ports.
    lock.lock();
    for (const Key& key : {outwards, inwards}) {
      const auto turn = turns_.find(key);
      if (turn != turns_.end() && turn->second.first_sequence == first.sequence()) {
        turn->second.expires = Time::now() + std::chrono::minutes(10);
      }
    }
  }

  void connect_inwards(const Fd& stream) const {
    Fd connection;
    try {
      connection =
          connect_to(address_, static_cast<int>(parse_count(read_short_line(stream.get()))));
    } catch (const std::system_error&) {
      write_all(stream.get(), "-\n");
      return;
    }
    write_all(stream.get(), "+\n");
    join_sockets(connection.get(), stream.get());
  }

  std::string address_;
  Fd device_;
  Fd wake_;
  std::mutex mutex_;
  std::vector<Fd> opening_;
  std::map<Key, Turn> turns_;
  Time::time_point next_sweep_;
};

} // namespace

void hold_network(const std::string& address, const std::string& resolver) {
  static Gate gate(address); // its threads run until the process ends
  const Fd settings(
      checked(::open("/etc/resolv.conf", O_WRONLY | O_CREAT | O_TRUNC, 0644), "/etc/resolv.conf"));
  write_all(settings.get(), "nameserver " + resolver + "\n");
  run_apart([] { gate.read_packets(); });
  write_all(STDOUT_FILENO, std::string(gate_greeting) + "\n");
  gate.serve_worker();
}

} // namespace wfcore
