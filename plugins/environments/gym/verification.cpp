#include "verification.hpp"

#include "common/lenient.hpp"
#include "common/text.hpp"

namespace gym {
namespace {

using common::is_true;

/// `failure_kind` alone is not enough: Gym also sets it on samples that were measured validly.
bool is_masked(const wf::Json& verdict) {
  return !verdict["_ng_failure_class"].is_null() || is_true(verdict["mask_sample"]) ||
         is_true(verdict["instance_config"]["mask_sample"]);
}

std::string failure_of(const wf::Json& verdict) {
  wf::Strings words;
  for (const char* key :
       {"_ng_failure_class", "failure_kind", "_ng_failure_judge_error", "failure_reason"}) {
    if (verdict[key].is_string() && !common::has(words, verdict[key].string())) {
      words.push_back(verdict[key].string());
    }
  }
  return words.empty() ? "mask_sample is set" : common::shortened(common::join(words, ": "), 300);
}

} // namespace

void take_shown_names(const wf::Array& ledger, std::vector<Call>& calls) {
  auto next = calls.begin();
  for (const wf::Json& line : ledger) {
    if (next != calls.end() && next->tool == line["tool"].string()) {
      (next++)->seen_as = line["seen_as"].string_or();
    }
  }
}

std::string verify_request(const std::string& row, const std::vector<Call>& calls,
                           const std::string& server_name, const std::string& answer) {
  wf::Array output;
  wf::Json provenance = wf::Object{};
  for (const Call& call : calls) {
    const std::string id = "call_" + std::to_string(provenance.object().size());
    output.emplace_back(wf::Object{{"type", "function_call"},
                                   {"call_id", id},
                                   {"name", call.seen_as.empty() ? call.tool : call.seen_as},
                                   {"arguments", call.arguments.dump()}});
    output.emplace_back(
        wf::Object{{"type", "function_call_output"}, {"call_id", id}, {"output", call.output}});
    provenance.set(id, wf::Object{{"server_name", server_name}, {"tool_name", call.tool}});
  }
  if (!answer.empty()) {
    const wf::Json text =
        wf::Object{{"type", "output_text"}, {"text", answer}, {"annotations", wf::Array{}}};
    output.emplace_back(wf::Object{{"type", "message"},
                                   {"id", "msg_0"},
                                   {"role", "assistant"},
                                   {"status", "completed"},
                                   {"content", wf::Array{text}}});
  }
  const wf::Json response =
      wf::Object{{"id", "resp_0"},        {"created_at", 0},     {"model", "unknown"},
                 {"object", "response"},  {"output", output},    {"parallel_tool_calls", false},
                 {"tool_choice", "auto"}, {"tools", wf::Array{}}};
  // These come last, so they win over the same keys in a row from an earlier rollout.
  return row.substr(0, row.rfind('}')) + ",\"response\":" + response.dump() +
         ",\"mcp_tool_call_provenance\":" + provenance.dump() + "}";
}

double reward_of(const Reply& reply) {
  const std::string fix = "read the server's log, and check that the rows are meant for it";
  if (!reply.ok()) {
    throw wf::Error::broken("/verify answered " + reply.summary(), fix);
  }
  const wf::Json verdict = reply.json();
  if (is_masked(verdict)) {
    throw wf::Error::broken("the server could not score the episode: " + failure_of(verdict),
                            "mend the server's judge or verifier, and run the episode again");
  }
  if (!verdict["reward"].is_number()) {
    throw wf::Error::broken("/verify gave no reward: " + reply.summary(), fix);
  }
  return verdict["reward"].number();
}

std::string explain_shortfall(const std::vector<Call>& calls) {
  for (const Call& call : calls) {
    if (!call.seen_as.empty() && call.seen_as != call.tool) {
      return "the verifier got " + call.seen_as + " for " + call.tool +
             "; if it scores 1 without `shown_names`, it depends on how a harness names tools";
    }
  }
  return {};
}

} // namespace gym
