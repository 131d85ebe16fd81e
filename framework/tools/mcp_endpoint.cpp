#include "tools/mcp_endpoint.hpp"

#include "support/text.hpp"

#include <charconv>

namespace wfcore {
namespace {

/// Newest first.
const Strings revisions{"2025-11-25", "2025-06-18", "2025-03-26"};

enum RpcCode {
  parse_error = -32700,
  invalid_request = -32600,
  method_not_found = -32601,
  invalid_params = -32602,
  internal_error = -32603,
};

json::value rpc_error(const json::value& id, RpcCode code, std::string_view message) {
  return {{"jsonrpc", "2.0"},
          {"id", id},
          {"error", {{"code", static_cast<int>(code)}, {"message", message}}}};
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
  const std::string method = text_at(*body, "method");
  // A newer client asks server/discover first, and must hear that there is no such method.
  const std::string revision = request.get_header_value("MCP-Protocol-Version");
  if (!revision.empty() && !has(revisions, revision) && method != "initialize" &&
      method != "server/discover") {
    return send_json(response, 400,
                     rpc_error(field(*body, "id"), invalid_request,
                               "unsupported protocol version; supported: " + join(revisions)));
  }
  if (method == "tools/call" && !field(*body, "id").is_null() &&
      contains(request.get_header_value("Accept"), "text/event-stream")) {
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

/// Plain JSON, unless the tool has something to say before its result.
void McpEndpoint::stream_call(const json::value& message, httplib::Response& response) {
  const auto stream = std::make_shared<CallStream>(
      client_requests_, field(field(field(message, "params"), "_meta"), "progressToken"),
      [this, message](const ClientChannel& client) { return answer(message, client); });
  const json::value first = stream->next();
  if (CallStream::is_response(first)) {
    return send_json(response, 200, first);
  }
  response.set_chunked_content_provider(
      "text/event-stream", [stream, first](std::size_t, httplib::DataSink& sink) {
        for (json::value next = first;; next = stream->next()) {
          const std::string event = fmt::format("event: message\ndata: {}\n\n", dump(next));
          sink.write(event.data(), event.size());
          if (CallStream::is_response(next)) {
            sink.done();
            return true;
          }
        }
      });
}

json::value McpEndpoint::answer(const json::value& message, const ClientChannel& client) {
  {
    const std::lock_guard lock(mutex_);
    ++traffic_.messages;
  }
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
return rpc_error(id, failure.http_status == 404 ? invalid_params : internal_error, failure.what());
} catch (const Error& error) { return rpc_error(id, error.status == WF_BAD_INPUT ? invalid_params : internal_error,
                     error.what());
  }
  return {{"jsonrpc", "2.0"}, {"id", id}, {"result", std::move(result)}};
}

json::value McpEndpoint::initialize(const json::value& params) {
  const std::string asked = text_at(params, "protocolVersion");
  std::unique_lock lock(mutex_);
  if (options_.initialize_delay > 0ms) {
    closing_.wait_for(lock, options_.initialize_delay, [this] { return closed_; });
  }
  traffic_.protocol_version = has(revisions, asked) ? asked : revisions.front();
  return {{"protocolVersion", traffic_.protocol_version},
          {"capabilities", {{"tools", json::object()}, {"logging", json::object()}}},
          {"serverInfo", {{"name", ledger_.toolset().server}, {"version", WFCORE_VERSION}}}};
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
  const std::lock_guard lock(mutex_);
  closed_ = true;
  closing_.notify_all();
}

McpTraffic McpEndpoint::traffic() const {
  const std::lock_guard lock(mutex_);
  return traffic_;
}

} // namespace wfcore
