#include "server.hpp"

#include <set>

namespace mcp {
namespace {

constexpr const char* handshake_revision = "2025-11-25";
constexpr const char* stateless_revision = "2026-07-28";
constexpr std::size_t max_pages = 1000;
constexpr int max_round_trips = 20;

/// Without roots, which would replace the folders that a server's command names.
Json capabilities() {
  return Object{{"sampling", Object{}}, {"elicitation", Object{}}};
}

Json client_info() {
  return Object{{"name", "mcp-environment"}, {"version", WFCORE_VERSION}};
}

Json error_reply(int code, const std::string& message) {
  Json reply;
  reply.set("error", Object{{"code", code}, {"message", message}});
  return reply;
}

Json failed_call(const std::string& text) {
  Json result = Object{{"isError", true}};
  result.set("content", Array{}).push(Object{{"type", "text"}, {"text", text}});
  return result;
}

} // namespace

Server::Server(Settings settings, const StringMap& files) : settings_(std::move(settings)) {
  if (settings_.url.empty()) {
    const Scratch& scratch = scratch_.emplace();
    for (const auto& [name, content] : files) {
      scratch.write(name, replaced(content, scratch_mark, scratch.path()));
    }
    transport_ = stdio_transport(settings_, scratch.path());
  } else {
    transport_ = http_transport(settings_);
  }
  greet();
}

/// The handshake first, since an older server may leave `server/discover` unanswered.
void Server::greet() {
  const Json response = request("initialize",
                                Object{{"protocolVersion", handshake_revision},
                                       {"capabilities", capabilities()},
                                       {"clientInfo", client_info()}},
                                nullptr);
  if (const Json& agreed = response["result"]; agreed.is_object()) {
    name_ = text_of(agreed["serverInfo"]["name"]);
    transport_->revision = text_of(agreed["protocolVersion"]);
    try {
      transport_->send(Object{{"jsonrpc", "2.0"}, {"method", "notifications/initialized"}}, {});
    } catch (const Failure& failure) {
      blame("initialize", failure);
    }
    return;
  }
  transport_->revision = stateless_revision;
  const Json found = request("server/discover", Object{}, nullptr)["result"];
  if (!found.is_object()) {
    blame("initialize", Failure("refused", text_of(response["error"]["message"])));
  }
  name_ = text_of(found["_meta"]["io.modelcontextprotocol/serverInfo"]["name"]);
}

std::vector<wf::Tool> Server::tools() {
  const std::string method = "tools/list";
  std::vector<wf::Tool> tools;
  std::set<std::string> cursors;
  for (Json params = Object{};;) {
    const Json page = result_of(method, params);
    for (const Json& listed : items_of(page["tools"])) {
      const Json tool = masked_json(listed);
      if (text_of(tool["name"]).empty() || !tool["inputSchema"].is_object()) {
        blame(method, Failure("listed a tool with no name or no inputSchema", tool.dump()));
      }
      tools.push_back({tool["name"].string(), text_of(tool["description"]), tool["inputSchema"]});
    }
    const std::string cursor = text_of(page["nextCursor"]);
    if (cursor.empty()) {
      break;
    }
    if (!cursors.insert(cursor).second) {
      blame(method, Failure("gave the same cursor twice, so its listing would never end", cursor));
    }
    if (cursors.size() >= max_pages) {
      blame(method, Failure("listed more than " + std::to_string(max_pages) + " pages"));
    }
    params.set("cursor", cursor);
  }
  if (tools.empty()) {
    blame(method, Failure("listed no tools"));
  }
  std::set<std::string> names;
  for (const wf::Tool& tool : tools) {
    if (!names.insert(tool.name).second) {
      blame(method, Failure("listed a tool twice", tool.name));
    }
  }
  return tools;
}

Json Server::call(const std::string& tool, const Json& arguments, const wf::Client* client) {
  const Json placed = with_strings(arguments, [this](const std::string& text) {
    return scratch_ ? replaced(text, scratch_mark, scratch_->path()) : text;
  });
  const Json first = Object{{"name", tool}, {"arguments", placed}};
  Json params = first;
  for (int round = 0; round < max_round_trips; ++round) {
    const Json response = request("tools/call", params, client);
    const Json& result = response["result"];
    if (!result.is_object()) {
      return failed_call(masked(text_of(response["error"]["message"])));
    }
    if (text_of(result["resultType"]) != "input_required") {
      return masked_json(result);
    }
    params = first;
    if (result["requestState"].is_string()) {
      params.set("requestState", result["requestState"]);
    }
    Json& answers = params.set("inputResponses", Object{});
    for (const wf::Member& question :
         result["inputRequests"].is_object() ? result["inputRequests"].object() : Object{}) {
      const Json reply = relay(question.value, client);
      if (reply["result"].is_null()) {
        return failed_call(text_of(reply["error"]["message"]));
      }
      answers.set(question.key, reply["result"]);
    }
  }
  blame("tools/call", Failure("asked for input " + std::to_string(max_round_trips) + " times"));
}

Json Server::result_of(const std::string& method, Json params) {
  const Json response = request(method, std::move(params), nullptr);
  if (!response["result"].is_object()) {
    blame(method, Failure("refused", text_of(response["error"]["message"])));
  }
  return response["result"];
}

Json Server::request(const std::string& method, Json params, const wf::Client* client) {
  if (!failure_.empty()) {
    throw Error::broken(failure_);
  }
  const std::int64_t id = ++last_id_;
  Json meta;
  if (client != nullptr) {
    meta.set("progressToken", id);
  }
  if (transport_->revision == stateless_revision) {
    const std::string prefix = "io.modelcontextprotocol/";
    meta.set(prefix + "protocolVersion", stateless_revision);
    meta.set(prefix + "clientCapabilities", capabilities());
    meta.set(prefix + "clientInfo", client_info());
    meta.set(prefix + "logLevel", "debug");
  }
  if (!meta.is_null()) {
    params.set("_meta", meta);
  }
  Json response;
  const auto listen = [&](const Json& message) {
    if (message["method"].is_string()) {
      Json reply = relay(message, client);
      if (!message["id"].is_null()) {
        reply.set("jsonrpc", "2.0");
        reply.set("id", message["id"]);
        transport_->send(reply, {});
      }
      return false;
    }
    const bool is_answer = message["result"].is_object() || message["error"].is_object();
    if (!is_answer || message["id"].dump() != std::to_string(id)) {
      throw Failure("sent something that answers no request", message.dump());
    }
    response = message;
    return true;
  };
  try {
    transport_->send(Object{{"jsonrpc", "2.0"}, {"id", id}, {"method", method}, {"params", params}},
                     listen);
  } catch (const Failure& failure) {
    blame(method, failure);
  }
  return response;
}

Json Server::relay(const Json& message, const wf::Client* client) const {
  static const std::set<std::string> passed_on{"notifications/progress", "notifications/message",
                                               "sampling/createMessage", "elicitation/create"};
  const std::string method = text_of(message["method"]);
  Json reply;
  if (method == "ping") {
    reply.set("result", Object{});
    return reply;
  }
  if (client == nullptr || !passed_on.contains(method)) {
    return error_reply(-32601, "no client takes " + method + " now");
  }
  try {
    reply.set("result", client->send(method, masked_json(message["params"])));
    return reply;
  } catch (const Error& refusal) {
    return error_reply(-32603, refusal.what());
  }
}

std::string Server::masked(std::string text) const {
  text = settings_.without_secrets(std::move(text));
  return scratch_ ? replaced(std::move(text), scratch_->path(), scratch_mark) : text;
}

Json Server::masked_json(const Json& value) const {
  return with_strings(value, [this](std::string text) { return masked(std::move(text)); });
}

void Server::blame(const std::string& method, const Failure& failure) {
  failure_ = "in " + method + ", the MCP server " + failure.what();
  if (!failure.evidence.empty()) {
    failure_ += ": " + quote(masked(failure.evidence));
  }
  throw Error::broken(
      failure_, settings_.url.empty()
                    ? "mend the server, or `command`, `env` or `timeout_seconds`; only JSON-RPC "
                      "may go to its stdout"
                    : "start or mend the server, or mend `url`, `headers` or `timeout_seconds`");
}

} // namespace mcp
