#include "process.hpp"
#include "transport.hpp"

#include <poll.h>
#include <sys/socket.h>

namespace mcp {
namespace {

/// One message a line.
class StdioTransport : public Transport {
public:
  StdioTransport(const Settings& settings, const Strings& argv, const StringMap& variables,
                 const std::string& scratch)
      : settings_(settings), process_(argv, variables, scratch) {}

  ~StdioTransport() override {
    process_.end();
    if (const std::string words = process_.last_words(); !words.empty()) {
      wf::log("the MCP server's stderr:\n" + settings_.without_secrets(words));
    }
  }

  void send(const Json& message, const Listener& listener) override {
    const auto deadline = Clock::now() + settings_.timeout;
    unsent_ += message.dump() + "\n";
    while (!unsent_.empty()) {
      move_bytes(deadline);
    }
    while (listener) {
      std::size_t end = 0;
      for (std::size_t searched = 0; (end = received_.find('\n', searched)) == std::string::npos;) {
        searched = received_.size();
        move_bytes(deadline);
      }
      const std::string line = received_.substr(0, end);
      received_.erase(0, end + 1);
      if (line.find_first_not_of(" \t\r") != std::string::npos && listener(parse_message(line))) {
        return;
      }
    }
  }

private:
  /// In both directions at once: a server may not read until it has been heard.
  void move_bytes(Clock::time_point deadline) {
    if (wf::cancelled()) {
      throw Failure("was interrupted");
    }
    if (Clock::now() >= deadline) {
      throw with_last_words(silence(settings_));
    }
    if (received_.size() > max_message_bytes) {
      throw Failure("sent a message of more than 16 MiB");
    }
    std::array<pollfd, 2> events{
        {{process_.output(), POLLIN, 0}, {unsent_.empty() ? -1 : process_.input(), POLLOUT, 0}}};
    ::poll(events.data(), events.size(), 100);
    if (events[0].revents != 0) {
      std::array<char, 65536> buffer{};
      const ssize_t count =
          TEMP_FAILURE_RETRY(::read(process_.output(), buffer.data(), buffer.size()));
      if (count <= 0) {
        throw ended();
      }
      received_.append(buffer.data(), static_cast<std::size_t>(count));
    } else if (events[1].revents != 0) {
      const ssize_t count =
          ::send(process_.input(), unsent_.data(), unsent_.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
      if (count < 0 && errno != EAGAIN && errno != EINTR) {
        throw ended();
      }
      unsent_.erase(0, static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
    }
  }

  Failure ended() { return with_last_words("ended with status " + std::to_string(process_.end())); }

  Failure with_last_words(const std::string& what) const {
    constexpr std::size_t most = 300;
    const std::string words = settings_.without_secrets(process_.last_words());
    return words.empty() ? Failure(what)
                         : Failure(what + "; its stderr ends",
                                   words.substr(words.size() - std::min(most, words.size())));
  }

  const Settings& settings_;
  Process process_;
  std::string unsent_;
  std::string received_;
};

} // namespace

std::unique_ptr<Transport> stdio_transport(const Settings& settings, const std::string& scratch) {
  Strings argv = settings.command;
  StringMap variables = settings.variables;
  for (std::string& word : argv) {
    word = replaced(word, scratch_mark, scratch);
  }
  for (auto& [name, value] : variables) {
    value = replaced(value, scratch_mark, scratch);
  }
  return std::make_unique<StdioTransport>(settings, argv, variables, scratch);
}

} // namespace mcp
