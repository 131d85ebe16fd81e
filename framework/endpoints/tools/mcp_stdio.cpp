#include "endpoints/tools/mcp_stdio.hpp"

#include "base/json_shape.hpp"
#include "base/text.hpp"
#include "endpoints/http/connection.hpp"
#include "endpoints/tools/mcp_protocol.hpp"

#include <future>

namespace wfcore {
namespace {

constexpr std::size_t max_requests_at_once = 64;

/// Counts bytes in a shared total for as long as it lives.
class HeldBytes {
public:
  explicit HeldBytes(std::atomic<std::size_t>& total) : total_(total) {}
  HeldBytes(const HeldBytes&) = delete;
  HeldBytes& operator=(const HeldBytes&) = delete;
  ~HeldBytes() { total_ -= own_; }

  /// False if the total is then past the limit.
  bool add(std::size_t bytes) {
    own_ += bytes;
    return (total_ += bytes) <= ServerOptions().max_bytes_under_way;
  }

private:
  std::atomic<std::size_t>& total_;
  std::size_t own_ = 0;
};

class StdioSession {
public:
  StdioSession(McpServer& server, int socket, std::atomic<std::size_t>& bytes_held)
      : server_(server), socket_(socket), bytes_held_(bytes_held) {}
  StdioSession(const StdioSession&) = delete;
  StdioSession& operator=(const StdioSession&) = delete;

  ~StdioSession() {
    input_ended_ = true;
    calls_.clear();
    // Before the streams are waited for, so that the relay ends at once.
    ::shutdown(socket_, SHUT_RDWR);
  }

  void run() {
    std::string line;
    auto held = std::make_shared<HeldBytes>(bytes_held_);
    for (ReadBuffer buffer; !buffer.ended();) {
      for (std::string_view bytes = buffer.read(socket_); !bytes.empty();) {
        const std::size_t end = std::min(bytes.find('\n'), bytes.size() - 1) + 1;
        line.append(bytes.substr(0, end));
        bytes.remove_prefix(end);
        // Such a message has no id that could be read, so only the end can tell the client.
        if (!held->add(end) || line.size() > HttpServer::max_request_bytes) {
          return refuse_size();
        }
        if (line.ends_with('\n') &&
            !take(std::exchange(line, {}),
                  std::exchange(held, std::make_shared<HeldBytes>(bytes_held_)))) {
          return refuse_size();
        }
      }
    }
    take(line, held);
  }

private:
  void refuse_size() {
    send(rpc_error(nullptr, invalid_request,
                   fmt::format("a message may have at most {} bytes and {} values",
                               HttpServer::max_request_bytes, HttpServer::max_request_values)));
  }

  /// False if the message is too large.
  bool take(const std::string& line, const std::shared_ptr<HeldBytes>& held) {
    constexpr std::size_t bytes_per_value = 64;
    const std::size_t values = shape_of(line).values;
    if (values > HttpServer::max_request_values || !held->add(values * bytes_per_value)) {
      return false;
    }
    if (trim(line).empty()) {
      return true;
    }
    const auto has_ended = [](const std::future<void>& task) {
      return task.wait_for(0s) == std::future_status::ready;
    };
    calls_.remove_if(has_ended);
    streams_.remove_if(has_ended);
    if (calls_.size() + streams_.size() >= max_requests_at_once) {
      const json::value message = try_parse_json(line).value_or(nullptr);
      if (!field(message, "id").is_null() && !field(message, "method").is_null()) {
        send(rpc_error(field(message, "id"), internal_error,
                       fmt::format("at most {} requests may be under way", max_requests_at_once)));
        return true;
      }
    }
    const McpReply reply = server_.take(line, nullptr);
    if (reply.call) {
      calls_.push_back(std::async(std::launch::async,
                                  [this, call = *reply.call, held] { send_messages_of(call); }));
    } else if (reply.stream) {
      start_stream(reply.stream);
    } else if (!reply.message.is_null()) {
      send(reply.message);
    }
    if (reply.ends_handshake && server_.tools_may_change() && !std::exchange(announces_, true)) {
      start_stream(server_.announcements());
    }
    return true;
  }

  void send_messages_of(const PendingCall& call) {
    for (json::value message; !CallStream::is_response(message);) {
      message = call.next();
      if (message.is_null() ? input_ended_.load() : !send(message)) {
        call.cancellation->cancel();
      }
    }
  }

  void start_stream(const MessageStream& stream) {
    streams_.push_back(std::async(std::launch::async, [this, stream] {
      stream({std::bind_front(&StdioSession::send, this), [this] { return !input_ended_; }});
    }));
  }

  bool send(const json::value& message) {
    const std::lock_guard lock(sending_);
    return send_all(socket_, dump(message) + "\n");
  }

  McpServer& server_;
  int socket_;
  std::atomic<std::size_t>& bytes_held_;
  std::mutex sending_;
  std::atomic<bool> input_ended_ = false;
  bool announces_ = false;
  // Last, since their threads use the rest.
  std::list<std::future<void>> calls_;
  std::list<std::future<void>> streams_;
};

} // namespace

void serve_stdio(McpServer& server, int socket, std::atomic<std::size_t>& bytes_held) {
  if (send_all(socket, fmt::format("HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\n"
                                   "Upgrade: {}\r\n\r\n",
                                   stdio_upgrade))) {
    StdioSession(server, socket, bytes_held).run();
  }
}

} // namespace wfcore
