#include "session.hpp"

#include "support/text.hpp"

#include <utility>

namespace mcp {
namespace {

using json_rpc::Outcome;

/// Without roots, which would replace the folders that a server's command names.
Json client_capabilities() {
  return Object{{"sampling", Object{}}, {"elicitation", Object{}}};
}

Json client_info() {
  return Object{{"name", "mcp-environment"}, {"version", WFCORE_VERSION}};
}

} // namespace

Session::Session(Connection connection)
    : connection_(std::move(connection)),
      rpc_(
          [this](const Json& message) {
            transport_->send(message, std::exchange(next_headers_, {}));
          },
          [this](const json_rpc::Message& message) {
            tools_changed_ =
                tools_changed_ || message.method() == "notifications/tools/list_changed";
            return relay(message.json(), client_);
          }) {
  try {
    if (connection_.program) {
      open(stdio_transport(*connection_.program));
    } else {
      open_remote(access_.emplace(connection_.remote));
    }
  } catch (const Failure& failure) {
    fail("initialize", failure);
  }
}

void Session::open(std::unique_ptr<Transport> transport) {
  transport_ = std::move(transport);
  transport_->timeout = connection_.timeout;
  initialize();
}

void Session::open_remote(RemoteAccess& access) {
  try {
    open(access.protocol() == Remote::Protocol::sse ? sse_transport(access)
                                                    : http_transport(access));
  } catch (const HttpStatus& refusal) {
    // The specification names these statuses for a server that has only the older transport.
    const bool may_be_older =
        refusal.status == 400 || refusal.status == 404 || refusal.status == 405;
    if (access.protocol() != Remote::Protocol::either || !may_be_older) {
      throw;
    }
    try {
      open(sse_transport(access));
    } catch (const Failure&) {
      throw HttpStatus(refusal);
    }
  }
}

/// Tries the handshake first, since an older server may leave `server/discover` unanswered.
void Session::initialize() {
  transport_->revision.clear();
  const Outcome handshake = exchange("initialize", Object{{"protocolVersion", handshake_revision},
                                                          {"capabilities", client_capabilities()},
                                                          {"clientInfo", client_info()}});
  if (!handshake.failed()) {
    introduction_ = handshake.result;
    transport_->revision = text_of(introduction_["protocolVersion"]);
    rpc_.notify("notifications/initialized", Object{});
    return transport_->listen();
  }
  transport_->revision = stateless_revision;
  const Outcome discovery = exchange("server/discover", Object{});
  if (discovery.failed()) {
    throw Failure("refused", handshake.error_text());
  }
  introduction_ = discovery.result;
  if (tools_may_change()) {
    Json params;
    params.set("notifications", Object{{"toolsListChanged", true}});
    rpc_.begin("subscriptions/listen", with_request_meta(params));
  }
}

bool Session::tools_may_change() const {
  return is_true(introduction_["capabilities"]["tools"]["listChanged"]);
}

Outcome Session::request(const std::string& method, const Json& params, const wf::Client* client,
                         const StringMap& headers) {
  if (failure_) {
    throw Error(*failure_);
  }
  const auto attempt = [&] {
    Json tagged = params;
    if (client_ = client; client != nullptr) {
      tagged.set("_meta", Object{{"progressToken", ++calls_}});
    }
    Outcome outcome = exchange(method, tagged, headers);
    client_ = nullptr;
    return outcome;
  };
  try {
    try {
      return attempt();
    } catch (const SessionExpired&) {
      wf::log("the MCP server ended its session, so a new one is started");
      initialize();
      tools_changed_ = tools_changed_ || tools_may_change();
      return attempt();
    }
  } catch (const Failure& failure) {
    fail(method, failure);
  }
}

Json Session::with_request_meta(Json params) const {
  if (is_stateless()) {
    const std::string prefix = "io.modelcontextprotocol/";
    Json meta = params["_meta"];
    meta.set(prefix + "protocolVersion", stateless_revision);
    meta.set(prefix + "clientCapabilities", client_capabilities());
    meta.set(prefix + "clientInfo", client_info());
    meta.set(prefix + "logLevel", "debug");
    params.set("_meta", std::move(meta));
  }
  return params;
}

Outcome Session::exchange(const std::string& method, const Json& params, const StringMap& headers) {
  transport_->deadline = Clock::now() + connection_.timeout;
  next_headers_ = headers;
  const std::int64_t id = rpc_.begin(method, with_request_meta(params));
  while (!rpc_.answered(id)) {
    transport_->require_time_left();
    receive_one();
  }
  Outcome outcome = rpc_.finish(id);
  if (!outcome.failed() && !outcome.result.is_object()) {
    throw Failure("gave a result that is no object", outcome.result.dump());
  }
  return outcome;
}

void Session::receive_one() {
  if (const auto message = transport_->receive(); message && !rpc_.take(*message)) {
    throw Failure("sent something that answers no request", message->json().dump());
  }
}

Outcome Session::relay(const Json& message, const wf::Client* client) const {
  static const Strings passed_on{"notifications/progress", "notifications/message",
                                 "sampling/createMessage", "elicitation/create"};
  const std::string method = text_of(message["method"]);
  if (method == "ping") {
    return {Object{}};
  }
  if (client == nullptr || !wfcore::has(passed_on, method)) {
    return Outcome::failure(json_rpc::method_not_found, "no client takes " + method + " now");
  }
  try {
    return {client->send(method, for_agent(message["params"]))};
  } catch (const Error& refusal) {
    return Outcome::failure(json_rpc::internal_error, refusal.what());
  }
}

bool Session::take_tool_change(milliseconds patience) {
  const auto limit = Clock::now() + patience;
  transport_->deadline = limit + connection_.timeout;
  try {
    while (!tools_changed_ && !failure_ && !wf::cancelled() && Clock::now() < limit) {
      receive_one();
    }
  } catch (const Failure& failure) {
    failure_ = described("between requests", failure);
  }
  return std::exchange(tools_changed_, false);
}

Json Session::for_server(const Json& value) const {
  return with_strings(value, [this](const std::string& text) {
    return connection_.scratch.empty() ? text : replaced(text, scratch_mark, connection_.scratch);
  });
}

Json Session::for_agent(const Json& value) const {
  return with_strings(value, [this](std::string text) {
    text = wf::masked(access_ ? access_->without_tokens(std::move(text)) : text);
    return connection_.scratch.empty()
               ? text
               : replaced(std::move(text), connection_.scratch, scratch_mark);
  });
}

Error Session::described(const std::string& when, const Failure& failure) const {
  std::string reason =
      when + ", the MCP server " + (name().empty() ? "" : name() + " ") + failure.what();
  if (!failure.evidence.empty()) {
    reason += ": " + quote(for_agent(failure.evidence).string());
  }
  return Error::broken(reason, connection_.fix);
}

void Session::fail(const std::string& method, const Failure& failure) {
  throw Error(failure_.emplace(described("in " + method, failure)));
}

} // namespace mcp
