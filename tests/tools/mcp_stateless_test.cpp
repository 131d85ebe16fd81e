#include "kit/kit.hpp"
#include "kit/loopback.hpp"

#include "endpoints/tools/mcp_endpoint.hpp"

using namespace wfcore;
using namespace wfcore::test;

namespace {

ToolResult run_tool(const std::string& tool, const json::value&, const ClientChannel& client) {
  if (tool == "talk") {
    client(parse_json(R"({"method": "notifications/progress", "params": {"progress": 1}})"));
    client(parse_json(R"({"method": "notifications/message", "params": {"level": "info"}})"));
  }
  try {
    return {tool == "ask" ? dump(client(json::object{{"method", "elicitation/create"}})) : "done"};
  } catch (const Error& refusal) {
    return {refusal.what(), true};
  }
}

struct Stateless {
  Stateless() { client.set_bearer_token_auth("token"); }
  ~Stateless() { server.close(); }

  /// `changed` replaces the headers that a client derives from the body; an empty one is left out.
  json::value rpc(const std::string& method, json::object params = {}, StringMap changed = {}) {
    changed.insert({{"MCP-Protocol-Version", "2026-07-28"},
                    {"Mcp-Method", method},
                    {"Mcp-Name", text_at(params, "name")},
                    {"Accept", "application/json, text/event-stream"}});
    std::erase_if(changed, [](const auto& header) { return header.second.empty(); });
    params["_meta"] = meta;
    const httplib::Result result = client.Post(
        "/mcp", {changed.begin(), changed.end()},
        dump({{"jsonrpc", "2.0"}, {"id", ++id}, {"method", method}, {"params", params}}),
        "application/json");
    REQUIRE(result);
    last = *result;
    return try_parse_json(last.body).value_or(nullptr);
  }
  void set(const std::string& name, const json::value& value) {
    meta["io.modelcontextprotocol/" + name] = value;
  }
  /// "STATUS CODE"
  std::string refusal(const json::value& reply) const {
    return fmt::format("{} {}", last.status, dump(field(field(reply, "error"), "code")));
  }

  json::object meta{{"io.modelcontextprotocol/protocolVersion", "2026-07-28"},
                    {"io.modelcontextprotocol/clientCapabilities", json::object()}};
  int id = 0;
  httplib::Response last;
  Ledger ledger{
      {"toy",
       {{"route", "Routes.", parse_json(R"({"properties": {"to": {"x-mcp-header": "To"}}})")},
        {"talk", "Talks.", json::object()},
        {"ask", "Asks.", json::object()}}},
      run_tool};
  HttpServer server{"token"};
  McpEndpoint mcp{server, ledger, {}};
  Loopback loopback{[this](Fd connection) { server.serve(std::move(connection)); }};
  httplib::Client client{loopback.origin()};
};

} // namespace

TEST_CASE("stateless: a client discovers, lists and calls with no handshake") {
  Stateless served;
  const json::value found = served.rpc("server/discover").at("result");
  CHECK(strings_at(found, "supportedVersions") ==
        Strings{"2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26"});
  CHECK(found.at_pointer("/_meta/io.modelcontextprotocol~1serverInfo/name") == "toy");
  const json::value listed = served.rpc("tools/list").at("result");
  CHECK(array_at(listed, "tools").size() == 3);
  CHECK(listed.at("cacheScope") == "private");
  CHECK(served.rpc("tools/call", {{"name", "route"}}).at_pointer("/result/resultType") ==
        "complete");
  CHECK(served.mcp.traffic().protocol_version == "2026-07-28");
}

TEST_CASE("stateless: each broken rule has its status and code") {
  Stateless served;
  CHECK(served.refusal(served.rpc("ping")) == "404 -32601");
  CHECK(served.refusal(served.rpc("tools/list", {}, {{"Mcp-Method", ""}})) == "400 -32020");
  CHECK(served.refusal(served.rpc("tools/list", {}, {{"MCP-Protocol-Version", "2025-11-25"}})) ==
        "400 -32020");
  const json::object call{{"name", "route"}, {"arguments", json::object{{"to", " padded "}}}};
  const auto with_to = [&](const char* value) {
    return served.refusal(served.rpc("tools/call", call, {{"Mcp-Param-To", value}}));
  };
  CHECK(with_to("=?base64?IHBhZGRlZCA=?=") == "200 null");
  CHECK(with_to("=?base64?IHBhZGRlZCA?=") == "400 -32020");
  CHECK(with_to("") == "400 -32020");
  CHECK(served.refusal(served.rpc("tools/call", {{"name", "talk"}}, {{"Mcp-Name", "ask"}})) ==
        "400 -32020");
  CHECK(served.refusal(served.rpc("tools/call", {{"name", "ask"}})) == "400 -32021");
  served.set("clientCapabilities", nullptr);
  CHECK(served.refusal(served.rpc("tools/list")) == "400 -32602");
  served.set("protocolVersion", "2099-01-01");
  CHECK(served.refusal(served.rpc("tools/list", {}, {{"MCP-Protocol-Version", "2099-01-01"}})) ==
        "400 -32022");
}

TEST_CASE("stateless: progress and log lines go only to a request that asks for them") {
  Stateless served;
  served.set("logLevel", "error");
  CHECK(served.rpc("tools/call", {{"name", "talk"}}).is_object());
  served.set("logLevel", "info");
  served.meta["progressToken"] = "mine";
  served.rpc("tools/call", {{"name", "talk"}});
  CHECK_CONTAINS(served.last.body, R"("progressToken":"mine")");
  CHECK_CONTAINS(served.last.body, "notifications/message");
}

TEST_CASE("stateless: a tool's question takes a second round trip, and is one call") {
  Stateless served;
  served.set("clientCapabilities", parse_json(R"({"elicitation": {}})"));
  const json::value asked = served.rpc("tools/call", {{"name", "ask"}}).at("result");
  CHECK(asked.at_pointer("/inputRequests/question/method") == "elicitation/create");
  json::object retry{{"name", "talk"}, {"requestState", asked.at("requestState")}};
  CHECK(served.refusal(served.rpc("tools/call", retry)) == "200 -32602");
  retry["name"] = "ask";
  CHECK(served.rpc("tools/call", retry).at_pointer("/result/resultType") == "input_required");
  retry["inputResponses"] = parse_json(R"({"question": {"action": "decline"}})");
  const json::value done = served.rpc("tools/call", retry);
  CHECK(done.at("id") == served.id);
  CHECK(done.at_pointer("/result/content/0/text") == R"({"action":"decline"})");
  served.ledger.close();
  CHECK(served.ledger.arrivals().size() == 1);
}

TEST_CASE("stateless: a question that the client drops does not hold up its next call") {
  Stateless served;
  served.set("clientCapabilities", parse_json(R"({"elicitation": {}})"));
  served.rpc("tools/call", {{"name", "ask"}});
  CHECK(served.rpc("tools/call", {{"name", "route"}}).at_pointer("/result/content/0/text") ==
        "done");
  served.ledger.close();
  CHECK(served.ledger.arrivals().at(0).result == "the client did not answer");
}
