// The server sends a reply's head together with the start of its body.

#include "kit/kit.hpp"
#include "kit/loopback.hpp"

#include "endpoints/http/server.hpp"

#include <future>

using namespace wfcore;
using namespace wfcore::test;

namespace {

struct Listening {
  Listening() {
    client.set_bearer_token_auth("token");
    client.set_keep_alive(true);
  }
  ~Listening() { server.close(); }

  HttpServer server{"token"};
  Loopback loopback{[this](Fd connection) { server.serve(std::move(connection)); }};
  httplib::Client client{loopback.origin()};
};

std::string counting_text(std::size_t size) {
  std::string text;
  for (int number = 0; text.size() < size; ++number) {
    text += std::to_string(number) + " ";
  }
  return text.substr(0, size);
}

} // namespace

TEST_CASE("a reply of any size arrives whole, and so does its head alone") {
  Listening listening;
  listening.server.Get(R"(/(\d+))", [](const httplib::Request& request, httplib::Response& reply) {
    reply.set_content(counting_text(std::stoul(request.matches[1])), "text/plain");
  });
  for (const std::size_t size : {0, 1, 65535, 65536, 65537, 300000}) {
    CAPTURE(size);
    const std::string path = "/" + std::to_string(size);
    const httplib::Result head = listening.client.Head(path);
    REQUIRE(head);
    CHECK(head->get_header_value("Content-Length") == std::to_string(size));
    const httplib::Result whole = listening.client.Get(path);
    REQUIRE(whole);
    CHECK((whole->body == counting_text(size)));
  }
}

TEST_CASE("a streamed reply's head does not wait for its first event") {
  std::promise<void> head_arrived;
  Listening listening;
  const auto send_event = [&](std::size_t /*offset*/, httplib::DataSink& sink) {
    const bool arrived = head_arrived.get_future().wait_for(4s) == std::future_status::ready;
    sink.os << (arrived ? "after the head" : "with the head");
    sink.done();
    return true;
  };
  listening.server.Get("/", [&](const httplib::Request& /*request*/, httplib::Response& reply) {
    reply.set_chunked_content_provider("text/event-stream", send_event);
  });
  std::string body;
  CHECK(listening.client.Get(
      "/",
      [&](const httplib::Response& /*head*/) {
        head_arrived.set_value();
        return true;
      },
      [&](const char* bytes, std::size_t size) {
        body.append(bytes, size);
        return true;
      }));
  CHECK(body == "after the head");
}
