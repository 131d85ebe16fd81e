#include "transport.hpp"

#include "common/event_reader.hpp"
#include "common/url.hpp"

#include <httplib.h>

#include <condition_variable>
#include <thread>

namespace mcp {
namespace {

using namespace std::chrono_literals;

/// Streamable HTTP: a POST for each message, answered by JSON or by events.
class HttpTransport : public Transport {
public:
  explicit HttpTransport(const Settings& settings) : settings_(settings) {
    const common::Url url = common::parse_httplib_url(settings.url).value();
    origin_ = url.origin();
    path_ = url.target;
  }

  ~HttpTransport() override {
    if (!session_.empty()) {
      connect(1s)->Delete(path_, headers());
    }
  }

  void send(const Json& message, const Listener& listener) override {
    Answer answer;
    httplib::Request request = request_for(message);
    request.response_handler = [&](const httplib::Response& head) {
      answer.status = head.status;
      answer.is_stream = head.get_header_value("Content-Type").starts_with("text/event-stream");
      if (head.has_header("Mcp-Session-Id")) {
        session_ = head.get_header_value("Mcp-Session-Id");
      }
      return true;
    };
    request.content_receiver = [&](const char* data, std::size_t size, std::uint64_t,
                                   std::uint64_t) {
      try {
        answer.take({data, size}, listener);
      } catch (...) { // cpp-httplib has a C++ runtime of its own, so nothing is thrown through it
        answer.thrown = std::current_exception();
      }
      return !answer.heard && !answer.thrown;
    };
    const auto deadline = Clock::now() + settings_.timeout;
    const httplib::Error error = perform(request, deadline);
    if (answer.thrown) {
      std::rethrow_exception(answer.thrown);
    }
    if (answer.heard) {
      return;
    }
    if (error != httplib::Error::Success) {
      throw Failure(Clock::now() >= deadline
                        ? silence(settings_)
                        : "at " + origin_ +
                              (answer.status == 0 ? " cannot be reached (" : " broke off (") +
                              httplib::to_string(error) + ")");
    }
    answer.finish(message, listener);
  }

private:
  struct Answer {
    int status = 0;
    bool is_stream = false;
    bool heard = false;
    std::string body;
    common::EventReader events;
    std::exception_ptr thrown;

    void take(std::string_view bytes, const Listener& listener) {
      if (is_stream && listener) {
        heard = !events.feed(
            bytes, [&](const std::string& event) { return !listener(parse_message(event)); });
      } else {
        body += bytes;
      }
      if (body.size() + events.held() > max_message_bytes) {
        throw Failure("sent a message of more than 16 MiB");
      }
    }

    void finish(const Json& sent, const Listener& listener) const {
      // The stateless revision gives the client's mistakes status 400, with a JSON-RPC error.
      if (listener && (status == 400 || status == 404) && is_error_for(sent) &&
          listener(parse_message(body))) {
        return;
      }
      if (status / 100 != 2) {
        throw Failure("answered HTTP " + std::to_string(status), body);
      }
      if (listener && (body.empty() || !listener(parse_message(body)))) {
        throw Failure("ended its response without an answer", body);
      }
    }

    bool is_error_for(const Json& sent) const {
      try {
        const Json message = parse_message(body);
        return message["error"].is_object() && message["id"].dump() == sent["id"].dump();
      } catch (const Failure&) {
        return false;
      }
    }
  };

  std::unique_ptr<httplib::Client> connect(std::chrono::seconds patience) const {
    auto client = std::make_unique<httplib::Client>(origin_);
    client->set_tcp_nodelay(true);
    client->set_url_encode(false);
    client->set_connection_timeout(patience);
    client->set_read_timeout(patience);
    client->set_write_timeout(patience);
    return client;
  }

  httplib::Headers headers() const {
    httplib::Headers all(settings_.headers.begin(), settings_.headers.end());
    if (!session_.empty()) {
      all.emplace("Mcp-Session-Id", session_);
    }
    if (!revision.empty()) {
      all.emplace("MCP-Protocol-Version", revision);
    }
    return all;
  }

  httplib::Request request_for(const Json& message) const {
    httplib::Request request;
    request.method = "POST";
    request.path = path_;
    request.body = message.dump();
    request.headers = headers();
    request.set_header("Content-Type", "application/json");
    request.set_header("Accept", "application/json, text/event-stream");
    if (message["method"].is_string()) {
      request.set_header("Mcp-Method", message["method"].string());
    }
    if (message["params"]["name"].is_string()) {
      request.set_header("Mcp-Name", message["params"]["name"].string());
    }
    return request;
  }

  /// The client's own timeouts start again with each byte, so a watcher keeps the deadline.
  httplib::Error perform(const httplib::Request& request, Clock::time_point deadline) const {
    const auto client = connect(settings_.timeout + 1s);
    const std::jthread watcher([&client, deadline](const std::stop_token& done) {
      std::mutex unshared;
      std::unique_lock lock(unshared);
      std::condition_variable_any sleeper;
      while (!sleeper.wait_for(lock, done, 100ms, [&done] { return done.stop_requested(); })) {
        if (wf::cancelled() || Clock::now() >= deadline) {
          client->stop();
        }
      }
    });
    return client->send(request).error();
  }

  const Settings& settings_;
  std::string origin_;
  std::string path_;
  std::string session_;
};

} // namespace

std::unique_ptr<Transport> http_transport(const Settings& settings) {
  return std::make_unique<HttpTransport>(settings);
}

} // namespace mcp
