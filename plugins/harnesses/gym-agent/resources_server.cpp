#include "resources_server.hpp"

#include "common/text.hpp"
#include "records/gym_rollout.hpp"

namespace gym_agent {
namespace {

wf::ServedReply refusal(int status, const std::string& detail) {
  return {status, wf::Json(wf::Object{{"detail", detail}}).dump()};
}

} // namespace

wf::ServedReply ResourcesServer::answer(const std::string& route, const wf::ServedRequest& request,
                                        const wf::Agent& agent) {
  if (route == "health" || route == "close_session") {
    return {200, "{}"};
  }
  const wf::Json body = common::json_or_null(request.body);
  const std::string cookie = std::string(cookie_name) + "=" + setup_.session;
  const auto sent = request.headers.find("cookie");
  const bool in_session = sent != request.headers.end() && common::contains(sent->second, cookie);
  if (!body.is_object() && route != "verify") {
    return refusal(422, "The body must be a JSON object.");
  }
  wf::ServedReply reply;
  if (route == "seed_session") {
    reply = seed(body);
  } else if (route == "verify") {
    reply = verify(body, in_session, agent);
  } else if (in_session) {
    const wf::Json result = agent.call(route, body);
    reply = {static_cast<int>(result["status"].integer()), result["text"].string()};
  } else {
    return refusal(400, "The request lacks the cookie that /seed_session set.");
  }
  reply.headers["Set-Cookie"] = cookie + "; path=/"; // Gym's servers repeat it in every reply.
  return reply;
}

wf::ServedReply ResourcesServer::fail() {
  was_faulty_ = true;
  return refusal(500, "This request fails on purpose.");
}

std::string ResourcesServer::lost_key(const wf::Json& body) const {
  for (const wf::Member& member : setup_.row.object()) {
    // Keys with an underscore before them are for Gym itself.
    if (!member.key.starts_with('_') && !member.value.is_null() && body[member.key].is_null()) {
      return member.key;
    }
  }
  return {};
}

wf::ServedReply ResourcesServer::seed(const wf::Json& body) {
  if (setup_.fault == Fault::seed) {
    return fail();
  }
  if (const std::string key = lost_key(body); !key.empty()) {
    seed_flaw_ = "a session that it had seeded without the row's " + common::quote(key);
  }
  return {200, setup_.mcp.is_null() ? "{}" : wf::Json(wf::Object{{"mcp", setup_.mcp}}).dump()};
}

wf::Json ResourcesServer::submission_of(const wf::Json& body, bool in_session) const {
  const wf::Json record = records::from_gym_rollout(wf::Object{{"response", body["response"]}});
  // Gym's verifiers take this off, but only on a server that exposes MCP.
  const std::string prefix =
      setup_.mcp.is_null() ? "" : "mcp__" + setup_.mcp["server_name"].string() + "__";
  wf::Array calls;
  for (const wf::Json& call : common::items_of(record["calls"])) {
    const std::string& name = call["name"].string();
    calls.emplace_back(
        wf::Object{{"name", name.substr(name.starts_with(prefix) ? prefix.size() : 0)},
                   {"arguments", call["arguments"]}});
  }
  std::string flaw = seed_flaw_;
  if (record["calls"].is_null()) {
    flaw = "a body without response.output";
  } else if (const std::string key = lost_key(body); !key.empty()) {
    flaw = "a body without the row's " + common::quote(key);
  } else if (!in_session && !calls.empty()) {
    flaw = "no cookie of the session in which the tools ran";
  }
  return wf::Object{{"calls", calls}, {"answer", record["answer"]}, {"flaw", flaw}};
}

wf::ServedReply ResourcesServer::verify(wf::Json body, bool in_session, const wf::Agent& agent) {
  if (setup_.fault == Fault::verify) {
    return fail();
  }
  const wf::Json submission = submission_of(body, in_session);
  body = body.is_object() ? body : wf::Object{};
  try {
    body.set("reward", agent.verify(submission));
  } catch (const wf::Error&) {
    verifier_failed_ = true;
    return refusal(500,
                   "The verifier failed."); // The core has the cause, which is not the agent's.
  }
  if (setup_.fault == Fault::masked) {
    was_faulty_ = true;
    body.set("reward", 0);
    body.set("mask_sample", true);
  }
  return {200, body.dump()};
}

wf::ServedReply ResourcesServer::verify_for_caller(const wf::Json& response,
                                                   const wf::Agent& agent) {
  wf::Json body = setup_.row;
  body.set("response", response);
  return verify(std::move(body), true, agent);
}

} // namespace gym_agent
