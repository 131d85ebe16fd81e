#include "sandbox/guest/program/mcp_relay.hpp"

#include "sandbox/guest/tcp.hpp"

#include <poll.h>

#include <stdexcept>
#include <thread>

namespace wfcore {
namespace {

/// A harness may hand over descriptors that do not block.
bool write_patiently(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    pollfd writable{descriptor, POLLOUT, 0};
    ::poll(&writable, 1, -1);
    const ssize_t count = ::write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && !would_block()) {
      return false;
    }
    bytes.remove_prefix(count < 0 ? 0 : static_cast<std::size_t>(count));
  }
  return true;
}

/// Until `from` ends, or nobody reads `to` any more.
void copy_messages(int from, int to) {
  std::array<pollfd, 2> events{{{from, POLLIN, 0}, {to, 0, 0}}};
  for (ReadBuffer buffer; !buffer.ended() && events[1].revents == 0;) {
    ::poll(events.data(), events.size(), -1);
    if (events[0].revents != 0 && !write_patiently(to, buffer.read(from))) {
      return;
    }
  }
}

} // namespace

int relay_mcp(const std::string& token_file, int port, const std::string& path) {
  const Fd file(checked(::open(token_file.c_str(), O_RDONLY), token_file.c_str()));
  // The other thread uses it until the process ends.
  const int socket = connect_to("127.0.0.1", port).release();
  write_all(socket, "GET " + path + " HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer " +
                        read_to_end(file.get()) +
                        "\r\nConnection: Upgrade\r\nUpgrade: mcp-stdio\r\n\r\n");
  // The endpoint sends nothing after the head until it gets a message.
  std::string head;
  for (ReadBuffer buffer; !buffer.ended() && head.find("\r\n\r\n") == std::string::npos;) {
    head += buffer.read(socket);
  }
  if (!head.starts_with("HTTP/1.1 101")) {
    throw std::runtime_error("the MCP endpoint refused the relay: " +
                             head.substr(0, head.find('\r')));
  }
  std::thread([socket] {
    copy_messages(STDIN_FILENO, socket);
    ::shutdown(socket, SHUT_WR);
  }).detach();
  copy_messages(socket, STDOUT_FILENO);
  return 0;
}

} // namespace wfcore
