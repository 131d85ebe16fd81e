#pragma once

#include "support/fd.hpp"

#include <functional>
#include <thread>

namespace wfcore {

/// Hands on each connection to a listening socket, from a thread of its own, until it is destroyed.
class Acceptor {
public:
  Acceptor(Fd listening, std::function<void(Fd)> take);
  Acceptor(const Acceptor&) = delete;
  Acceptor& operator=(const Acceptor&) = delete;
  ~Acceptor();

private:
  Fd listening_;
  Pipe stop_ = make_pipe();
  std::thread thread_;
};

} // namespace wfcore
