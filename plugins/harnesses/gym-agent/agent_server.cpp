#include "agent_server.hpp"

#include "common/lenient.hpp"
#include "common/text.hpp"
#include "protocol/web.hpp"

namespace gym_agent {
namespace {

/// The cause in an error's body. Each server on its way wraps it in a sentence and escapes it
/// again.
std::string cause_in(std::string body) {
  constexpr std::string_view wrapping = "calling an inner server: b";
  if (const std::size_t at = body.rfind(wrapping); at != std::string::npos) {
    body.erase(0, at + wrapping.size());
  }
  std::erase(body, '\\');
  return common::shortened(common::valid_utf8(std::move(body)), 300);
}

} // namespace

wf::Json AgentServer::respond_in_session(const wf::Json& row, const wf::Array& tool_accesses) {
  const std::string& id = turn_.conversation;
  const std::string rollout = common::replaced(id, "-", ""); // Gym reserves the ending -aN.
  const wf::Json session =
      wf::Object{{"agent_session_id", id},
                 {"episode_id", wf::Object{{"rollout_id", rollout}, {"attempt", 0}}}};
  const std::string task = turn_.task["id"].string_or();
  wf::Json opening = session;
  opening.set("task_id", wf::Object{{"taskset", "wfcore"}, {"task_id", task.empty() ? id : task}});
  opening.set("tool_accesses", tool_accesses);
  post("/v1/agent_sessions", opening);
  wf::Json response =
      post("/ng-rollout/" + rollout + "/v1/responses", row["responses_create_params"]);
  post("/v1/agent_sessions/close", session);
  return response;
}

wf::Json AgentServer::post(const std::string& path, const wf::Json& body) {
  http::Request request{
      "POST",
      path,
      {{"Host", "127.0.0.1:" + std::to_string(turn_.port)}, {"Content-Type", "application/json"}},
      body.dump()};
  for (const auto& [name, pair] : cookies_) {
    std::string& header = request.headers["Cookie"];
    header += (header.empty() ? "" : "; ") + pair;
  }
  http::Socket socket(turn_.agent.connect(turn_.port));
  log_.sent("POST " + path + " " + request.body);
  http::Call call(socket, request);
  for (const std::string& cookie : call.headers("Set-Cookie")) {
    cookies_[cookie.substr(0, cookie.find('='))] = cookie.substr(0, cookie.find(';'));
  }
  std::string text;
  for (std::string piece; !(piece = call.read()).empty();) {
    if (text.append(piece).size() > protocol::max_message_bytes) {
      throw protocol::oversized();
    }
  }
  log_.received(std::to_string(call.status()) + " " + text);
  wf::Json reply = common::json_or_null(text);
  if (call.status() != 200 || !reply.is_object()) {
    const std::string route = path.substr(path.starts_with("/ng-rollout/") ? path.find("/v1/") : 0);
    throw wf::Error::refused(route + " answered " + std::to_string(call.status()) + ": " +
                             cause_in(text));
  }
  return reply;
}

} // namespace gym_agent
