#include "stdio_server.hpp"

#include "http.hpp"
#include "support/fd.hpp"

#include <boost/json/serialize.hpp>

#include <spawn.h>
#include <sys/wait.h>

#include <csignal>
#include <thread>
#include <vector>

namespace agent {
namespace {

class StdioServer : public Channel {
public:
  explicit StdioServer(json::array words) {
    std::vector<char*> argv;
    for (json::value& word : words) {
      argv.push_back(word.as_string().data());
    }
    argv.push_back(nullptr);
    auto [ours, theirs] = wfcore::make_socket_pair();
    socket_ = std::move(ours);
    posix_spawn_file_actions_t actions;
    ::posix_spawn_file_actions_init(&actions);
    ::posix_spawn_file_actions_adddup2(&actions, theirs.get(), STDIN_FILENO);
    ::posix_spawn_file_actions_adddup2(&actions, theirs.get(), STDOUT_FILENO);
    const int failure = ::posix_spawnp(&child_, argv[0], &actions, nullptr, argv.data(), environ);
    ::posix_spawn_file_actions_destroy(&actions);
    if (failure != 0) {
      throw std::system_error(failure, std::generic_category(),
                              std::string("cannot run ") + argv[0]);
    }
  }

  /// The server gets a second to end after its input has.
  ~StdioServer() override {
    socket_.close();
    for (int waited = 0; ::waitpid(child_, nullptr, WNOHANG) == 0; ++waited) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      if (waited == 1000) {
        ::kill(child_, SIGKILL);
      }
    }
  }

  json::value post(const json::value& body) override {
    send(body);
    while (body.as_object().contains("id")) {
      json::object message = parse_json(read_line()).as_object();
      if (!message.contains("method")) {
        return message;
      }
      if (!message.contains("id")) {
        note_notification(message["method"].as_string());
      } else if (message["method"] == "ping") {
        send({{"jsonrpc", "2.0"}, {"id", message["id"]}, {"result", json::object()}});
      } else {
        const json::object refusal{{"code", -32601}, {"message", "Method not found"}};
        send({{"jsonrpc", "2.0"}, {"id", message["id"]}, {"error", refusal}});
      }
    }
    return nullptr;
  }

private:
  void send(const json::value& message) const {
    const std::string line = json::serialize(message) + "\n";
    if (::send(socket_.get(), line.data(), line.size(), MSG_NOSIGNAL) < 0) {
      throw std::runtime_error("the MCP server has ended");
    }
  }

  std::string read_line() {
    std::size_t end = unread_.find('\n');
    for (wfcore::ReadBuffer buffer; end == std::string::npos;) {
      const std::size_t searched = unread_.size();
      end = unread_.append(buffer.read(socket_.get())).find('\n', searched);
      if (buffer.ended()) {
        throw std::runtime_error("the MCP server has ended");
      }
    }
    std::string line = unread_.substr(0, end);
    unread_.erase(0, end + 1);
    return line;
  }

  wfcore::Fd socket_;
  pid_t child_ = 0;
  std::string unread_;
};

} // namespace

std::unique_ptr<Channel> start_stdio_server(const std::string& command) {
  return std::make_unique<StdioServer>(parse_json(command).as_array());
}

} // namespace agent
