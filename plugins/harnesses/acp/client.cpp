#include "client.hpp"

namespace acp {
namespace {

using common::items_of;
using common::text_of;

constexpr int version = 1;
constexpr int authentication_required = -32000;

Connection connect(const Options& options, const protocol::Peer& peer, protocol::WireLog& log,
                   const wf::DrivenTurn& turn, Connection::Handler handler) {
  if (!options.websocket) {
    return {std::make_unique<protocol::Socket>(turn.agent.stdio()), std::nullopt, log,
            std::move(handler)};
  }
  return {peer.connect(turn, Clock::now() + turn.timeout),
          protocol::HttpRequest{"GET", peer.url(turn).target, peer.headers(turn)}, log,
          std::move(handler)};
}

void keep(std::string& text, const Json& content) {
  if (text.size() < protocol::max_message_bytes) {
    text += text_of(content["text"]);
  }
}

} // namespace

Client::Client(Options options, const protocol::Peer& peer, protocol::WireLog& log,
               const wf::DrivenTurn& turn)
    : permission(peer.deployed() ? Permission::reject : Permission::allow),
      options_(std::move(options)), deployed_(peer.deployed()), log_(log),
      connection_(connect(options_, peer, log, turn, std::bind_front(&Client::handle, this))) {
  begin_turn(turn);
  initialize_result_ =
      call("initialize",
           Object{{"protocolVersion", version},
                  {"clientCapabilities", Object{}},
                  {"clientInfo", Object{{"name", "wfcore"}, {"version", WFCORE_VERSION}}}});
  if (!common::is_number(initialize_result_["protocolVersion"], version)) {
    throw Error::refused("initialize gave the protocolVersion " +
                         shown(initialize_result_["protocolVersion"]) +
                         ", and wfcore speaks only 1");
  }
  if (!options_.auth_method.empty()) {
    call("authenticate", Object{{"methodId", options_.auth_method}});
  }
}

void Client::begin_turn(const wf::DrivenTurn& turn) {
  connection_.set_deadline(Clock::now() + turn.timeout);
  permission = deployed_ ? Permission::reject : Permission::allow;
}

bool Client::offers(const std::string& operation) const {
  const Json& capabilities = initialize_result_["agentCapabilities"];
  return operation == "load" ? common::is_true(capabilities["loadSession"])
                             : capabilities["sessionCapabilities"][operation].is_object();
}

Json Client::result_of(const std::string& method, const json_rpc::Outcome& reply) const {
  const Json& error = reply.error;
  if (error.is_null()) {
    return reply.result;
  }
  Json methods = Array{};
  for (const Json& offered : items_of(initialize_result_["authMethods"])) {
    methods.push(offered["id"]);
  }
  const bool locked_out =
      common::is_number(error["code"], authentication_required) && method != "session/prompt";
  throw Error::refused(method + " gave the error " + shown(error),
                       locked_out ? "set `auth_method` to one of " + shown(methods) : "");
}

Json Client::call(const std::string& method, const Json& params) {
  return result_of(method, connection_.await(connection_.begin(method, params)));
}

Json Client::session_setup(const wf::Turn& turn) const {
  Json servers = Array{};
  const Json bearer = Object{{"name", "Authorization"}, {"value", "Bearer " + turn.token}};
  for (const wf::McpServer& server : turn.mcp_servers) {
    if (!options_.pass_mcp) {
      break;
    }
    const char* type = server.sse ? "sse" : "http";
    if (!server.url.empty() &&
        common::is_true(initialize_result_["agentCapabilities"]["mcpCapabilities"][type])) {
      servers.push(Object{{"type", type},
                          {"name", server.name},
                          {"url", server.url},
                          {"headers", Array(1, bearer)}});
    } else if (!server.command.empty()) { // Every agent must take this form.
      servers.push(Object{{"name", server.name},
                          {"command", server.command.front()},
                          {"args", server.arguments()},
                          {"env", Array{}}});
    } else {
      throw Error::refused(std::string("it does not offer mcpCapabilities.") + type +
                               ", so it may not be given the MCP server by its URL",
                           "set mcp_transport = \"stdio\", or set pass_mcp = false and put "
                           "{mcp_url} in its own configuration");
    }
  }
  return Object{{"cwd", options_.cwd.empty() ? turn.workspace : options_.cwd},
                {"mcpServers", servers}};
}

std::string Client::new_session(const wf::Turn& turn) {
  const Json result = call("session/new", session_setup(turn));
  std::string session = text_of(result["sessionId"]);
  if (session.empty()) {
    throw Error::refused("session/new gave no sessionId: " + shown(result));
  }
  open_.insert(session);
  return session;
}

void Client::restore(const std::string& operation, const std::string& session,
                     const wf::Turn& turn) {
  session_ = session;
  activity_ = {};
  Json params = session_setup(turn);
  params.set("sessionId", session);
  call("session/" + operation, params);
  open_.insert(session);
}

void Client::ensure_open(const std::string& session, const wf::Turn& turn) {
  if (open_.contains(session)) {
    return;
  }
  if (!offers("load") && !offers("resume")) {
    throw Error::refused("it offers neither session/load nor session/resume, so a conversation "
                         "cannot outlive its program",
                         "take \"resume\" out of its features");
  }
  restore(offers("load") ? "load" : "resume", session, turn);
}

std::int64_t Client::begin_prompt(const std::string& session, const std::string& text) {
  session_ = session;
  activity_ = {};
  const Json block = Object{{"type", "text"}, {"text", text}};
  return connection_.begin("session/prompt",
                           Object{{"sessionId", session}, {"prompt", Array(1, block)}});
}

std::string Client::stop_reason(std::int64_t prompt) {
  return text_of(result_of("session/prompt", connection_.await(prompt))["stopReason"]);
}

void Client::prompt(const std::string& session, const std::string& text) {
  if (const std::string reason = stop_reason(begin_prompt(session, text)); reason != "end_turn") {
    throw Error::refused("session/prompt gave the stopReason " + shown(reason) + ", not end_turn");
  }
}

void Client::cancel(const std::string& session) {
  permission = Permission::cancelled;
  connection_.notify("session/cancel", Object{{"sessionId", session}});
}

void Client::note_update(const Json& update) {
  const std::string kind = text_of(update["sessionUpdate"]);
  activity_.working = activity_.working || kind.starts_with("agent_") || kind == "tool_call";
  if (kind == "user_message_chunk") {
    keep(activity_.user_text, update["content"]);
  } else if (kind == "agent_message_chunk") {
    keep(activity_.agent_text, update["content"]);
  } else if (text_of(update["status"]) == "completed" && update["toolCallId"].is_string() &&
             update["toolCallId"].string() ==
                 text_of(activity_.permission["toolCall"]["toolCallId"])) {
    activity_.asked_call_completed = true;
  }
}

Json Client::decide(const Json& options) const {
  const std::string verdict = permission == Permission::allow ? "allow" : "reject";
  for (const std::string& kind : {verdict + "_once", verdict + "_always"}) {
    // Never "always" for a deployed agent, which would remember that answer after the check.
    const bool usable =
        permission != Permission::cancelled && !(deployed_ && kind.ends_with("always"));
    for (const Json& option : items_of(options)) {
      if (usable && text_of(option["kind"]) == kind) {
        return Object{{"outcome", "selected"}, {"optionId", option["optionId"]}};
      }
    }
  }
  return Object{{"outcome", "cancelled"}};
}

std::optional<Json> Client::handle(const std::string& method, const Json& params) {
  if (method == "session/update" && text_of(params["sessionId"]) == session_) {
    note_update(params["update"]);
  }
  if (method != "session/request_permission") {
    return std::nullopt;
  }
  if (activity_.permission.is_null()) {
    activity_.permission = params.is_null() ? Json(Object{}) : params;
  }
  return Json(Object{{"outcome", decide(params["options"])}});
}

} // namespace acp
