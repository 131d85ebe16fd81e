#include "items.hpp"

#include <algorithm>

namespace acp {
namespace {

using namespace std::chrono_literals;
using common::items_of;
using common::text_of;
using protocol::skipped;
using Turn = wf::DrivenTurn;

constexpr int max_pages = 100;

void require(bool holds, const std::string& failure) {
  if (!holds) {
    throw Error::refused(failure);
  }
}

void skip_unless_offered(const Client& client, const std::string& operation) {
  if (!client.offers(operation)) {
    throw skipped("the agent does not offer session/" + operation,
                  "implement it, and give " +
                      (operation == "load" ? "loadSession" : "sessionCapabilities." + operation) +
                      " in the reply to initialize");
  }
}

/// A new session that has had the turn's prompt.
std::string used_session(Client& client, const Turn& turn) {
  std::string session = client.new_session(turn);
  client.prompt(session, turn.prompt);
  return session;
}

void check_initialize(Client& client, const Turn& /*turn*/) {
  const Json& capabilities = client.initialize_result()["agentCapabilities"];
  const auto require_type = [&](const Json& value, bool fits, const std::string& what) {
    require(value.is_null() || fits,
            "in the reply to initialize, " + what + ", but is " + client.shown(value));
  };
  require_type(capabilities, capabilities.is_object(), "agentCapabilities must be an object");
  const Json& load = capabilities["loadSession"];
  require_type(load, load.is_bool(), "loadSession must be true or false");
  for (const std::string operation : {"list", "resume", "close"}) {
    const Json& offer = capabilities["sessionCapabilities"][operation];
    require_type(offer, offer.is_object(),
                 "sessionCapabilities." + operation + " must be an object");
  }
  for (const Json& method : items_of(client.initialize_result()["authMethods"])) {
    require_type(method, method["id"].is_string() && method["name"].is_string(),
                 "each of authMethods must have an id and a name");
  }
}

void check_new_session(Client& client, const Turn& turn) {
  const std::string first = client.new_session(turn);
  require(client.new_session(turn) != first, "session/new gave " + client.shown(first) + " twice");
}

void check_prompt(Client& client, const Turn& turn) {
  used_session(client, turn);
  require(!client.activity().agent_text.empty(),
          "the turn ended with no text in an agent_message_chunk of its session");
}

void check_framing(Client& client, const Turn& turn) {
  client.stop_reason(client.begin_prompt(client.new_session(turn), turn.prompt));
  if (const auto& invalid_message = client.connection().invalid_message()) {
    throw Error::refused("it sent " + *invalid_message + ", which is no ACP message",
                         "write logs to standard error");
  }
}

void check_unknown_method(Client& client, const Turn& turn) {
  Connection& connection = client.connection();
  const json_rpc::Outcome reply = connection.await(connection.begin("_wfcore/unknown", Object{}));
  require(reply.failed_with(json_rpc::method_not_found),
          "an unknown method got " + client.shown(reply.failed() ? reply.error : reply.result) +
              ", not the error -32601");
  client.new_session(turn);
}

/// Takes a turn in which the model calls a tool, and returns the stop reason.
std::string ask_permission(Client& client, const Turn& turn, Client::Permission answer) {
  if (client.deployed()) {
    throw skipped("a deployed agent's model cannot be made to call a tool",
                  "check the same agent in a sandbox, with `argv`");
  }
  client.permission = answer;
  const std::string session = client.new_session(turn);
  std::string reason = client.stop_reason(client.begin_prompt(session, turn.prompt));
  const Json& request = client.activity().permission;
  if (request.is_null()) {
    throw skipped("the agent asked for no permission", "configure it to ask before it runs a tool");
  }
  const Array& options = items_of(request["options"]);
  const auto is_whole = [](const Json& option) {
    return option["optionId"].is_string() && option["name"].is_string() &&
           option["kind"].is_string();
  };
  require(text_of(request["sessionId"]) == session &&
              request["toolCall"]["toolCallId"].is_string() && !options.empty() &&
              std::ranges::all_of(options, is_whole),
          "session/request_permission needs its session's id, a toolCallId, and options with an "
          "optionId, a name and a kind, but was " +
              client.shown(request));
  return reason;
}

void check_allow(Client& client, const Turn& turn) {
  const std::string reason = ask_permission(client, turn, Client::Permission::allow);
  require(reason == "end_turn", "after permission was given, the stopReason was " +
                                    client.shown(reason) + ", not end_turn");
  require(client.activity().asked_call_completed,
          "permission was given, but the tool call was never reported as completed");
}

void check_reject(Client& client, const Turn& turn) {
  ask_permission(client, turn, Client::Permission::reject);
  require(!client.activity().asked_call_completed,
          "permission was refused, but the tool call was reported as completed");
}

void check_cancel(Client& client, const Turn& turn) {
  Connection& connection = client.connection();
  const std::string session = client.new_session(turn);
  const std::int64_t prompt = client.begin_prompt(session, turn.prompt);
  // A cancel that came sooner would not show whether work under way is stopped.
  while (!connection.answered(prompt) &&
         !(client.deployed() ? client.activity().working : turn.agent.model_asked())) {
    if (client.deployed() || connection.readable(20ms)) {
      connection.handle_next(prompt);
    }
  }
  client.cancel(session);
  std::string reason;
  try {
    reason = client.stop_reason(prompt);
  } catch (const Error& error) {
    throw Error(error.status, std::string("after session/cancel, ") + error.what(), error.fix);
  }
  if (reason == "end_turn" && client.deployed()) {
    throw skipped("the turn ended, perhaps before the cancel arrived",
                  "check the same agent in a sandbox, with `argv`");
  }
  require(reason == "cancelled",
          "after session/cancel, the stopReason was " + client.shown(reason) + ", not cancelled");
}

void check_list(Client& client, const Turn& turn) {
  skip_unless_offered(client, "list");
  const std::string session = used_session(client, turn);
  Json params = Object{};
  for (int page = 0; page < max_pages; ++page) {
    const Json result = client.call("session/list", params);
    for (const Json& listed : items_of(result["sessions"])) {
      if (text_of(listed["sessionId"]) == session) {
        require(text_of(listed["cwd"]).starts_with('/'),
                "session/list gave no absolute cwd: " + client.shown(listed));
        return;
      }
    }
    if (!result["nextCursor"].is_string()) {
      break;
    }
    params.set("cursor", result["nextCursor"]);
  }
  throw Error::refused("session/list left out a session that has had a turn");
}

/// Ignores white space around `part`, because agents trim the messages that they store.
bool holds_trimmed(const std::string& text, const std::string& part) {
  const std::size_t first = std::min(part.find_first_not_of(" \r\n"), part.size());
  return text.find(part.substr(first, part.find_last_not_of(" \r\n") + 1 - first)) !=
         std::string::npos;
}

void check_load(Client& client, const Turn& turn) {
  skip_unless_offered(client, "load");
  const std::string session = used_session(client, turn);
  const std::string answer = client.activity().agent_text;
  client.restore("load", session, turn);
  require(holds_trimmed(client.activity().user_text, turn.prompt),
          "session/load replied without having replayed the prompt");
  require(holds_trimmed(client.activity().agent_text, answer),
          "session/load replied without having replayed the answer");
}

void check_resume(Client& client, const Turn& turn) {
  skip_unless_offered(client, "resume");
  client.restore("resume", used_session(client, turn), turn);
  require(client.activity().user_text.empty() && client.activity().agent_text.empty(),
          "session/resume replayed the conversation, as only session/load may");
}

void check_close(Client& client, const Turn& turn) {
  skip_unless_offered(client, "close");
  client.call("session/close", Object{{"sessionId", client.new_session(turn)}});
  used_session(client, turn);
}

} // namespace

const std::vector<protocol::Item<Client>>& items() {
  static const std::vector<protocol::Item<Client>> all{
      {{"protocol.acp-initialize", "initialize agrees on version 1, with well-formed capabilities"},
       check_initialize},
      {{"protocol.acp-new-session", "session/new gives each session an id of its own"},
       check_new_session},
      {{"protocol.acp-prompt", "session/prompt streams the answer, then ends with end_turn"},
       check_prompt},
      {{"protocol.acp-framing", "the agent sends nothing but ACP messages"}, check_framing},
      {{"protocol.acp-unknown-method", "an unknown method gets -32601, and the agent goes on"},
       check_unknown_method},
      {{"protocol.acp-allow", "a tool call that is given permission completes", "calls"},
       check_allow},
      {{"protocol.acp-reject", "a tool call that is refused permission does not complete", "calls"},
       check_reject},
      {{"protocol.acp-cancel", "session/cancel ends a turn that waits for the model", "hangs"},
       check_cancel},
      {{"protocol.acp-list", "session/list has a session that was used"}, check_list},
      {{"protocol.acp-load", "session/load replays the conversation before it replies"},
       check_load},
      {{"protocol.acp-resume", "session/resume succeeds, and replays nothing"}, check_resume},
      {{"protocol.acp-close", "session/close succeeds, and another session still works"},
       check_close}};
  return all;
}

} // namespace acp
