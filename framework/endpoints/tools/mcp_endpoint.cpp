#include "endpoints/tools/mcp_endpoint.hpp"

#include "base/text.hpp"
#include "endpoints/tools/mcp_protocol.hpp"
#include "endpoints/tools/mcp_stateless_request.hpp"

#include <charconv>

namespace wfcore {
namespace {

/// Each message of a batch may ask for the whole list of tools.
constexpr std::size_t max_batch = 32;

json::object capabilities() {
  return {{"tools", json::object()}, {"logging", json::object()}};
}

/// Plain JSON, unless the tool has something to say before its result.
void send_messages(httplib::Response& response, const StatelessCalls::Messages& next) {
  const json::value first = next();
  if (CallStream::is_response(first)) {
    const bool refused = integer_at(field(first, "error"), "code") == missing_capability;
    return send_json(response, refused ? 400 : 200, first);
  }
  response.set_header("X-Accel-Buffering", "no");
  response.set_chunked_content_provider(
      "text/event-stream", [next, first](std::size_t, httplib::DataSink& sink) {
        for (json::value message = first;; message = next()) {
          const std::string event = fmt::format("event: message\ndata: {}\n\n", dump(message));
          sink.write(event.data(), event.size());
          if (CallStream::is_response(message)) {
            sink.done();
            return true;
          }
        }
      });
}

bool takes_events(const httplib::Request& request) {
  return contains(request.get_header_value("Accept"), "text/event-stream");
}

/// Guards against DNS rebinding, as the specification requires.
bool origin_allowed(const httplib::Request& request) {
  if (!request.has_header("Origin")) {
    return true;
  }
  const std::string origin = request.get_header_value("Origin") + ":";
  return origin.starts_with("http://127.0.0.1:") || origin.starts_with("http://localhost:");
}

} // namespace

McpEndpoint::McpEndpoint(HttpServer& server, Ledger& ledger, McpOptions options)
    : ledger_(ledger), options_(options) {
  server.Post("/mcp/?", [this](const httplib::Request& request, httplib::Response& response) {
    post(request, response);
  });
  const auto not_allowed = [](const httplib::Request&, httplib::Response& response) {
    response.set_header("Allow", "POST");
    send_json(response, 405, rpc_error(nullptr, invalid_request, "only POST is served"));
  };
  server.Get("/mcp/?", not_allowed);
  server.Delete("/mcp/?", not_allowed);
}

void McpEndpoint::post(const httplib::Request& request, httplib::Response& response) {
  if (!origin_allowed(request)) {
    return send_json(response, 403, rpc_error(nullptr, invalid_request, "origin not allowed"));
  }
  const auto body = try_parse_json(request.body);
  if (!body) {
    return send_json(response, 400, rpc_error(nullptr, parse_error, "the body is not JSON"));
  }
  if (body->is_array() && body->get_array().size() > max_batch) {
    return send_json(response, 400,
                     rpc_error(nullptr, invalid_request,
                               fmt::format("a batch may have at most {} messages", max_batch)));
  }
  if (is_stateless(request, *body)) {
    return post_stateless(request, *body, response);
  }
  if (text_at(*body, "method") == "tools/call" && !field(*body, "id").is_null() &&
      takes_events(request)) {
    return stream_call(*body, response);
  }
  json::value reply;
  if (body->is_array() && !body->get_array().empty()) { // a batch, which 2025-03-26 allows
    for (const json::value& message : body->get_array()) {
      if (json::value one = answer(message, no_client); !one.is_null()) {
        (reply.is_null() ? reply.emplace_array() : reply.get_array()).push_back(std::move(one));
      }
    }
  } else {
    reply = answer(*body, no_client);
  }
  if (reply.is_null()) {
    response.status = 202;
    return;
  }
  send_json(response, integer_at(field(reply, "error"), "code") == invalid_request ? 400 : 200,
            reply);
}

void McpEndpoint::post_stateless(const httplib::Request& request, const json::value& message,
                                 httplib::Response& response) {
  const json::value& id = field(message, "id");
  const std::string method = text_at(message, "method");
  if (const json::value refusal = stateless_refusal(request, message, ledger_.toolset());
      !refusal.is_null()) {
    count_message();
    return send_json(response, 400, refusal);
  }
  if (id.is_null()) {
    response.status = 202;
    return;
  }
  if (method == "server/discover") {
    count_message();
    greet(stateless_revision);
  } else {
    const std::lock_guard lock(mutex_);
    traffic_.protocol_version = stateless_revision;
  }
  if (method == "tools/call") {
    const auto next = stateless_calls_.serve(
        message, [this, message](const ClientChannel& client) { return answer(message, client); });
    return send_messages(response, [this, next, streams = takes_events(request)] {
      json::value said = next();
      while (!streams && !CallStream::is_response(said)) {
        said = next();
      }
      return stamped(std::move(said));
    });
  }
  if (method != "server/discover" && method != "tools/list") {
    count_message();
    return send_json(response, 404,
                     rpc_error(id, method_not_found, "Method not found: " + excerpt(method)));
  }
  json::value reply = method == "tools/list"
                          ? answer(message, no_client)
                          : rpc_result(id, {{"supportedVersions", all_revisions()},
                                            {"capabilities", capabilities()}});
  if (json::value* result = reply.as_object().if_contains("result")) {
    // Another episode may serve other tools at the same address.
    result->as_object().insert({{"ttlMs", 0}, {"cacheScope", "private"}});
  }
  send_json(response, 200, stamped(std::move(reply)));
}

json::value McpEndpoint::stamped(json::value reply) const {
  if (json::value* result = reply.as_object().if_contains("result")) {
    result->as_object().emplace("resultType", "complete");
    result->as_object()["_meta"].emplace_object()["io.modelcontextprotocol/serverInfo"] =
        server_info();
  }
  return reply;
}

json::object McpEndpoint::server_info() const {
  return {{"name", ledger_.toolset().server}, {"version", WFCORE_VERSION}};
}

void McpEndpoint::count_message() {
  const std::lock_guard lock(mutex_);
  ++traffic_.messages;
}

void McpEndpoint::stream_call(const json::value& message, httplib::Response& response) {
  const auto stream = std::make_shared<CallStream>(
      client_requests_, field(field(field(message, "params"), "_meta"), "progressToken"),
      [this, message](const ClientChannel& client) { return answer(message, client); });
  send_messages(response, [stream] { return stream->next(); });
}

json::value McpEndpoint::answer(const json::value& message, const ClientChannel& client) {
  count_message();
  const json::value& id = field(message, "id");
  const std::string method = text_at(message, "method");
  const bool is_response =
      !field(message, "result").is_null() || !field(message, "error").is_null();
  if (text_at(message, "jsonrpc") != "2.0" || (method.empty() && !is_response)) {
    return rpc_error(id, invalid_request, "not a JSON-RPC 2.0 message");
  }
  if (method.empty()) {
    client_requests_.take_answer(message);
  }
  if (method.empty() || id.is_null()) {
    return nullptr;
  }
  const json::value& params = field(message, "params");
  json::value result = json::object();
  try {
    if (method == "initialize") {
      result = initialize(params);
    } else if (method == "tools/list") {
      result = list_tools(params);
    } else if (method == "tools/call") {
      result = call_tool(params, client);
    } else if (method != "ping" && method != "logging/setLevel") {
      return rpc_error(id, method_not_found, "Method not found: " + excerpt(method));
    }
  } catch (const CallFailure& failure) {
    return rpc_error(id, failure.http_status == 404 ? invalid_params : internal_error,
                     failure.what());
  } catch (const Error& error) {
    return rpc_error(id, error.status == WF_BAD_INPUT ? invalid_params : internal_error,
                     error.what());
  }
  return rpc_result(id, std::move(result));
}

/// A client's first request, in any revision, is where a slow server is slow.
void McpEndpoint::greet(std::string_view revision) {
  std::unique_lock lock(mutex_);
  if (options_.initialize_delay > 0ms) {
    closing_.wait_for(lock, options_.initialize_delay, [this] { return closed_; });
  }
  traffic_.protocol_version = revision;
}

json::value McpEndpoint::initialize(const json::value& params) {
  const std::string asked = text_at(params, "protocolVersion");
  const std::string agreed = has(handshake_revisions, asked) ? asked : handshake_revisions.front();
  greet(agreed);
  return {
      {"protocolVersion", agreed}, {"capabilities", capabilities()}, {"serverInfo", server_info()}};
}

json::value McpEndpoint::list_tools(const json::value& params) {
  const std::vector<OfferedTool>& tools = ledger_.toolset().tools;
  std::size_t first = 0;
  if (const std::string cursor = text_at(params, "cursor"); !cursor.empty()) {
    std::from_chars(cursor.data(), cursor.data() + cursor.size(), first);
    if (std::to_string(first) != cursor || first >= tools.size()) {
      throw Error::bad_input("Invalid cursor");
    }
  }
  const std::size_t end =
      options_.page_size == 0 ? tools.size() : std::min(tools.size(), first + options_.page_size);
  json::array page;
  const std::lock_guard lock(mutex_);
  traffic_.first_listing = std::min(traffic_.first_listing, Clock::now());
  for (std::size_t index = first; index < end; ++index) {
    const OfferedTool& tool = tools[index];
    traffic_.listed.insert(tool.name);
    page.push_back(json::object{{"name", tool.name},
                                {"description", tool.description},
                                {"inputSchema", tool.input_schema}});
  }
  json::object result{{"tools", std::move(page)}};
  if (end < tools.size()) {
    result["nextCursor"] = std::to_string(end);
  }
  return result;
}

json::value McpEndpoint::call_tool(const json::value& params, const ClientChannel& client) {
  const json::value& arguments = field(params, "arguments");
  if (!field(params, "name").is_string() || !(arguments.is_null() || arguments.is_object())) {
    throw Error::bad_input("tools/call takes a name, and arguments that are an object");
  }
  ToolResult result = ledger_.call(text_at(params, "name"), object_at(params, "arguments"), client);
  if (result.content.empty()) {
    result.content.push_back(json::object{{"type", "text"}, {"text", result.text}});
  }
  return {{"content", std::move(result.content)}, {"isError", result.is_error}};
}

void McpEndpoint::close() {
  client_requests_.close();
  stateless_calls_.close();
  const std::lock_guard lock(mutex_);
  closed_ = true;
  closing_.notify_all();
}

McpTraffic McpEndpoint::traffic() const {
  const std::lock_guard lock(mutex_);
  return traffic_;
}

} // namespace wfcore
