// The input's first line is the revision that the client names. Each further line is a message, or
// else a header for the messages after it. They go through the real HTTP server, on socket pairs.

#include "fuzzer.hpp"

#include "base/files.hpp"
#include "base/text.hpp"
#include "endpoints/tools/mcp_endpoint.hpp"
#include "endpoints/tools/mcp_protocol.hpp"

using namespace wfcore;
using namespace wfcore::test;

namespace {

struct Reply {
  int status = 0;
  json::value last{}; ///< The body, or the last of its events.
  std::string whole{};
};

Toolset toolset() {
  const json::value mirrored = parse_json(R"({"properties": {"to": {"x-mcp-header": "To"},
    "deep": {"properties": {"n": {"x-mcp-header": "N"}}}}})");
  return {"toy", {{"echo", "", mirrored}, {"talk", "", json::object()}, {"ask", "", mirrored}}};
}

class Session {
public:
  explicit Session(std::string_view revision) : stateless_(revision == stateless_revision) {
    headers_["MCP-Protocol-Version"] = revision;
  }
  ~Session() {
    mcp_.close();
    server_.close();
  }

  void take(std::string_view line) {
    for (const std::string name :
         {"Accept", "Origin", "Mcp-Method", "Mcp-Name", "Mcp-Param-To", "Mcp-Param-N"}) {
      if (line.starts_with(name + ":")) {
        headers_[name] = line.substr(name.size() + 1);
        return;
      }
    }
    const json::value message = try_parse_json(line).value_or(nullptr);
    const std::size_t calls_before = calls_;
    const Reply reply = post(line, message);
    check_reply(message, reply);
    if (!message.is_array()) {
      const bool calls = text_at(message, "method") == "tools/call" && reply.status != 403 &&
                         !field(message, "id").is_null();
      require(calls_ - calls_before <= (calls ? 1U : 0U), "only a call runs a tool, and once");
    }
  }

private:
  ToolResult run(const std::string& tool, const json::value& arguments,
                 const ClientChannel& client) {
    ++calls_;
    if (tool == "talk") {
      client(parse_json(R"({"method": "notifications/progress", "params": {"progress": 1}})"));
      client(parse_json(R"({"method": "notifications/message", "params": {"level": "info"}})"));
    }
    // In the older revisions the answer needs a second connection, and this client has one.
    if (tool == "ask" && stateless_) {
      try {
        client(json::object{{"method", "elicitation/create"}});
      } catch (const Error& refusal) {
        return {refusal.what(), true};
      }
    }
    return {dump(arguments)};
  }

  Reply post(std::string_view body, const json::value& message) {
    StringMap headers = headers_;
    headers.insert({{"Mcp-Method", text_at(message, "method")},
                    {"Mcp-Name", text_at(field(message, "params"), "name")}});
    std::string head = "POST /mcp HTTP/1.1\r\nAuthorization: Bearer token\r\nConnection: close\r\n";
    for (const auto& [name, value] : headers) {
      head += fmt::format("{}: {}\r\n", name, printable(excerpt(value)));
    }
    auto [client, served] = make_socket_pair();
    server_.serve(std::move(served));
    write_all(client.get(), fmt::format("{}Content-Length: {}\r\n\r\n{}", head, body.size(), body));
    Reply reply{.whole = read_to_end(client.get())};
    require(reply.whole.starts_with("HTTP/1.1 "), "each request is answered", reply.whole);
    reply.status = std::stoi(reply.whole.substr(9, 3));
    const std::size_t event = reply.whole.rfind("\ndata: ");
    const std::string rest = reply.whole.substr(
        event != std::string::npos ? event + 7 : reply.whole.find("\r\n\r\n") + 4);
    reply.last = try_parse_json(rest.substr(0, rest.find('\n'))).value_or(nullptr);
    return reply;
  }

  static void check_reply(const json::value& message, const Reply& reply) {
    const json::value& id = field(message, "id");
    require(reply.status < 500, "no message is the server's fault", reply.whole);
    if (reply.status == 202) {
      require(id.is_null() || text_at(message, "method").empty(), "a request gets a response");
      return;
    }
    for (const json::value& one :
         reply.last.is_array() ? reply.last.get_array() : json::array(1, reply.last)) {
      const bool failed = integer_at(field(one, "error"), "code").has_value();
      require(text_at(one, "jsonrpc") == "2.0" && failed != field(one, "result").is_object() &&
                  (failed || reply.status == 200),
              "a response is JSON-RPC, with a result or else an error", reply.whole);
    }
    require(reply.status == 403 || field(reply.last, "id") == id, "a response has its request's id",
            reply.whole);
    const json::value& result = field(reply.last, "result");
    if (!array_at(result, "content").empty() && !flag_at(result, "isError")) {
      require(text_at(array_at(result, "content").front(), "text") ==
                  dump(object_at(field(message, "params"), "arguments")),
              "a result is for its own call's arguments", reply.whole);
    }
  }

  bool stateless_;
  StringMap headers_;
  std::atomic<std::size_t> calls_ = 0;
  Ledger ledger_{toolset(), std::bind_front(&Session::run, this)};
  HttpServer server_{"token"};
  McpEndpoint mcp_{server_, ledger_, {.page_size = 2}};
};

} // namespace

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const auto lines = split_lines(as_text(data, size));
  if (!lines.empty()) {
    Session session(lines.front());
    std::for_each(lines.begin() + 1, lines.end(), std::bind_front(&Session::take, &session));
  }
  return 0;
}
