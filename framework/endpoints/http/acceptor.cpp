#include "endpoints/http/acceptor.hpp"

#include <poll.h>

namespace wfcore {

Acceptor::Acceptor(Fd listening, std::function<void(Fd)> take)
    : listening_(std::move(listening)), thread_([this, take = std::move(take)] {
        std::array<pollfd, 2> watched{
            {{stop_.read.get(), POLLIN, 0}, {listening_.get(), POLLIN, 0}}};
        while (::poll(watched.data(), watched.size(), -1) < 0 || watched[0].revents == 0) {
          if (Fd connection(::accept4(listening_.get(), nullptr, nullptr, SOCK_CLOEXEC));
              connection) {
            take(std::move(connection));
          } else if (errno == EMFILE || errno == ENFILE) {
            constexpr int pause_ms = 20; // The connection waits until another has ended.
            ::poll(watched.data(), 1, pause_ms);
          }
        }
      }) {}

Acceptor::~Acceptor() {
  stop_.write.close();
  thread_.join();
}

} // namespace wfcore
