#include "sandbox/guest/program/services.hpp"
#include "sandbox/guest/tcp.hpp"

#include <poll.h>

namespace wfcore {
namespace {

/// The kernel has no event for a port that begins to listen.
constexpr int retry_ms = 10;

void copy(int from, int to) {
  for (ReadBuffer buffer; !buffer.ended() && write_all(to, buffer.read(from));) {
  }
  ::shutdown(to, SHUT_WR);
}

} // namespace

void relay(int stream, const std::string& address, int port) {
  Fd connection;
  for (pollfd given_up{stream, POLLIN, 0}; !connection;) {
    try {
      connection = connect_to(address, port);
    } catch (const std::system_error&) {
      if (::poll(&given_up, 1, retry_ms) > 0) {
        return;
      }
    }
  }
  write_all(stream, "+");
  if (::fork() == 0) {
    copy(stream, connection.get());
  } else {
    copy(connection.get(), stream);
  }
}

} // namespace wfcore
