#pragma once

#include "connection.hpp"

#include <set>

namespace acp {

struct Options {
  bool websocket = false;
  bool pass_mcp = true;
  std::string auth_method;
  std::string cwd; ///< Empty for the workspace.
};

/// What the agent sent about the current session since it was last prompted or restored.
struct SessionActivity {
  std::string user_text;
  std::string agent_text;
  bool working = false;              ///< It has sent text, a thought or a tool call.
  Json permission;                   ///< The parameters of its first request for permission.
  bool asked_call_completed = false; ///< The call that it asked about was reported as completed.
};

/// The client's side of ACP 1. It offers the agent no files and no terminal.
class Client {
public:
  /// Connects and initializes.
  Client(Options options, const protocol::Peer& peer, protocol::WireLog& log,
         const wf::DrivenTurn& turn);

  void begin_turn(const wf::DrivenTurn& turn);

  const Json& initialize_result() const { return initialize_result_; }
  /// Whether the agent supports "load", "resume", "list" or "close".
  bool offers(const std::string& operation) const;
  bool deployed() const { return deployed_; }

  /// Sends a request and returns its result. Throws if the agent answers with an error.
  Json call(const std::string& method, const Json& params);
  std::string new_session(const wf::Turn& turn);
  /// `operation` is "load" or "resume".
  void restore(const std::string& operation, const std::string& session, const wf::Turn& turn);
  /// Restores the session, unless it was opened on this connection.
  void ensure_open(const std::string& session, const wf::Turn& turn);

  /// Returns the request's id.
  std::int64_t begin_prompt(const std::string& session, const std::string& text);
  std::string stop_reason(std::int64_t prompt);
  /// Takes one turn. Throws unless it ends with end_turn.
  void prompt(const std::string& session, const std::string& text);
  void cancel(const std::string& session);

  Connection& connection() { return connection_; }
  const SessionActivity& activity() const { return activity_; }
  std::string shown(const Json& value) const { return log_.shown(value); }

  /// The answer to requests for permission. A deployed agent is always refused.
  enum class Permission { allow, reject, cancelled } permission;

private:
  std::optional<Json> handle(const std::string& method, const Json& params);
  void note_update(const Json& update);
  Json decide(const Json& options) const;
  Json result_of(const std::string& method, const json_rpc::Outcome& reply) const;
  Json session_setup(const wf::Turn& turn) const;

  Options options_;
  bool deployed_;
  protocol::WireLog& log_;
  Connection connection_;
  Json initialize_result_;
  std::set<std::string> open_;
  std::string session_;
  SessionActivity activity_;
};

} // namespace acp
