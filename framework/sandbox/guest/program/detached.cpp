#include "sandbox/guest/program/detached.hpp"

#include "sandbox/guest/tcp.hpp"
#include "sandbox/guest/websocket/websocket.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <list>
#include <thread>

namespace wfcore {
namespace {

using Steady = std::chrono::steady_clock;

/// A guest whose host was killed must not stay for ever.
constexpr std::chrono::minutes longest_absence{5};
constexpr std::size_t max_visitors = 16;
constexpr std::size_t max_bytes_before_secret = 1024;

Fd open_entrance(const Entrance& entrance) {
  return entrance.path.empty() ? listen_on("0.0.0.0", entrance.port).socket
                               : listen_at(entrance.path);
}

/// Takes the same time wherever the two differ.
bool is_the_secret(std::string_view given, std::string_view secret) {
  unsigned differences = given.size() == secret.size() ? 0 : 1;
  for (std::size_t index = 0; index < std::min(given.size(), secret.size()); ++index) {
    differences |= static_cast<unsigned char>(given[index] ^ secret[index]);
  }
  return differences == 0;
}

/// A connection that has not yet given the secret. It is told nothing.
struct Visitor {
  Visitor() = default;
  Visitor(const Visitor&) = delete;
  Visitor& operator=(const Visitor&) = delete;
  ~Visitor() { ::shutdown(network.get(), SHUT_RDWR); }

  Fd socket;
  Fd network; ///< Of a WebSocket, whose thread ends when this is shut down.
  FrameDecoder decoder;
  std::size_t bytes = 0;
};

/// Gives the link to the latest connection that knows the secret.
class Doorkeeper {
public:
  Doorkeeper(Entrance entrance, std::string program, Fd listener, Fd link)
      : entrance_(std::move(entrance)), program_(std::move(program)),
        listener_(std::move(listener)), stream_(std::move(link)) {}

  /// Returns the host's last connection, which should stay open until the guest has ended.
  std::unique_ptr<LinkConnection> run() {
    while (!stream_.ended() && !dismissed_ && Steady::now() - last_visit_ < longest_absence) {
      std::vector<pollfd> events{{listener_.get(), POLLIN, 0}, stream_.wanted()};
      if (current_) {
        events.push_back(current_->wanted());
      }
      for (const Visitor& visitor : visitors_) {
        events.push_back({visitor.socket.get(), POLLIN, 0});
      }
      if (::poll(events.data(), events.size(), LinkConnection::heartbeat.count()) == 0) {
        restore_files();
      }
      stream_.fill();
      if (events[0].revents != 0) {
        accept();
      }
      visitors_.remove_if([this](Visitor& visitor) { return !still_waits(visitor); });
      carry();
    }
    return std::move(current_);
  }

private:
  void accept() {
    Fd socket(::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!socket) {
      return;
    }
    if (visitors_.size() >= max_visitors) {
      visitors_.pop_front();
    }
    Visitor& visitor = visitors_.emplace_back();
    try {
      visitor.socket =
          entrance_.path.empty() ? unwrap(std::move(socket), visitor) : std::move(socket);
      set_nonblocking(visitor.socket.get());
    } catch (const std::system_error&) {
      visitors_.pop_back(); // out of threads or descriptors; the host comes again
    }
  }

  static Fd unwrap(Fd network, Visitor& visitor) {
    visitor.network = duplicate(network);
    auto [ours, theirs] = make_socket_pair();
    std::thread(
        [](Fd outer, Fd inner) {
          try {
            accept_websocket(std::move(outer), std::move(inner));
          } catch (const std::exception& error) {
            write_all(STDERR_FILENO, std::string(error.what()) + "\n");
          }
        },
        std::move(network), std::move(theirs))
        .detach();
    return std::move(ours);
  }

  bool still_waits(Visitor& visitor) {
    ReadBuffer buffer;
    const std::string_view bytes = buffer.read(visitor.socket.get());
    visitor.bytes += bytes.size();
    visitor.decoder.feed(bytes);
    try {
      const std::optional<Frame> frame = visitor.decoder.next();
      if (!frame) {
        return !buffer.ended() && visitor.bytes < max_bytes_before_secret;
      }
      if (frame->type == FrameType::open && is_the_secret(frame->payload, entrance_.secret)) {
        visitor.network.close();
        current_ = std::make_unique<LinkConnection>(stream_, std::move(visitor.socket),
                                                    std::move(visitor.decoder));
      }
      return false;
    } catch (const ProtocolError&) {
      return false;
    }
  }

  void carry() {
    try {
      const bool open = current_ && current_->step();
      if (current_) {
        last_visit_ = std::max(last_visit_, current_->last_heard());
        dismissed_ = current_->heard_end();
      }
      if (!open) {
        current_.reset();
      }
    } catch (const ProtocolError&) {
      current_.reset();
    }
  }

  /// An agent may empty /tmp, and the next exchange needs both files. Throws if their folder has
  /// gone, as after `destroy`.
  void restore_files() {
    if (entrance_.path.empty()) {
      return;
    }
    if (std::error_code ignored; !std::filesystem::exists(program_, ignored)) {
      std::filesystem::copy_file("/proc/self/exe", program_, ignored);
    }
    if (::access(entrance_.path.c_str(), F_OK) != 0) {
      listener_ = listen_at(entrance_.path);
    }
  }

  Entrance entrance_;
  std::string program_;
  Fd listener_;
  ResumableStream stream_;
  std::list<Visitor> visitors_;
  std::unique_ptr<LinkConnection> current_;
  Steady::time_point last_visit_ = Steady::now();
  bool dismissed_ = false;
};

/// Returns in a grandchild that holds none of the call's streams. The caller passes on what that
/// prints, and exits after it.
void leave_the_call(Fd& listener) {
  Pipe messages = make_pipe();
  if (checked(::fork(), "fork") != 0) {
    listener.close();
    messages.write.close();
    for (ReadBuffer buffer; !buffer.ended();) {
      write_all(STDERR_FILENO, buffer.read(messages.read.get()));
    }
    ::_exit(0);
  }
  ::setsid();
  static_cast<void>(std::signal(SIGHUP, SIG_IGN));
  if (checked(::fork(), "fork") != 0) {
    ::_exit(0);
  }
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    ::dup2(messages.write.get(), standard);
  }
}

} // namespace

void run_detached(const Entrance& entrance, const std::string& program,
                  const std::function<void(int link)>& serve) {
  ::close_range(STDERR_FILENO + 1, ~0U, 0);
  Fd listener;
  try {
    listener = open_entrance(entrance);
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::address_in_use) {
      throw;
    }
    // No failure: the host repeats a call that was cut, and the first may have arrived.
    write_all(STDERR_FILENO, std::string(error.what()) + "\n");
    return;
  }
  leave_the_call(listener);
  auto [ours, theirs] = make_socket_pair();
  std::thread(
      [entrance, program](Fd door, Fd link) {
        try {
          // It closes with the process, which tells the host that every command has ended.
          static const auto last =
              Doorkeeper(entrance, program, std::move(door), std::move(link)).run();
        } catch (const std::exception& error) {
          write_all(STDERR_FILENO, "wf-guest: " + std::string(error.what()) + "\n");
        }
      },
      std::move(listener), std::move(theirs))
      .detach();
  serve(ours.get());
  ::unlink(entrance.path.c_str());
}

} // namespace wfcore
