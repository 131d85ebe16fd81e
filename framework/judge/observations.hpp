#pragma once

#include "base/process.hpp"
#include "domain/constraints.hpp"
#include "domain/record.hpp"
#include "domain/tool_traffic.hpp"
#include "domain/transcript.hpp"
#include "judge/gateway/gateway_record.hpp"

namespace wfcore {

/// How the harness's process ended.
struct HarnessEnd {
  enum class Cause { itself, deadline, grace };
  Cause cause = Cause::itself;
  Finished finished{};
  std::optional<std::string> failure{}; ///< Why the plugin says that this exit is no success.
  double seconds = 0;
  std::size_t orphans = 0; ///< Processes that it left, and that were ended for it.

  // Of a driven harness, whose `failure` is why the turn was no success.
  /// Its program was still running, so `finished` says nothing of the turn.
  bool outlived_turn = false;
  std::string fix{};
  std::string log{};
  std::string injected{}; ///< What its plugin made fail on purpose: "the seed failed".
};

struct Verified {
  double reward = 0;
  std::string state_digest;
  std::string detail{};
  std::string fix{};    ///< The environment's own advice, if the reward is not the expected one.
  json::value report{}; ///< The verifier's own account.
};
BOOST_DESCRIBE_STRUCT(Verified, (), (reward, state_digest, detail, fix, report))

struct SubmittedCall {
  std::string name;
  json::value arguments;
};
BOOST_DESCRIBE_STRUCT(SubmittedCall, (), (name, arguments))

/// What a harness sent the verifier by itself; see `verify` of wf_agent in abi.h.
struct Submission {
  std::vector<SubmittedCall> calls;
  std::string answer;
  std::string flaw;
};
BOOST_DESCRIBE_STRUCT(Submission, (), (calls, answer, flaw))

/// Everything that was seen in one episode. Judging it is a pure function.
struct Observations {
  // What was asked for.
  std::string harness{};
  std::string environment{};
  std::string live_model{};
  Constraints harness_constraints{};
  Toolset apps{}; ///< The environment's tools.
  /// Those that must reach the model by MCP: the same, api_search's two, or none.
  Toolset toolset{};
  bool needs_shell_tool = false;
  std::optional<double> expected_reward{};
  Milliseconds timeout{};
  Milliseconds exit_grace{};
  bool replayed = false;
  bool verifier_sees_names = false;
  /// What the first request must hold, if that is more than the prompt's text.
  std::vector<TaskMessage> messages{};

  // What happened. A step that did not run leaves its fields empty.
  std::optional<Problem> error{}; ///< The machinery broke, so there is no verdict.
  std::optional<Problem> sandbox{};
  std::optional<Problem> launch{};
  json::value launched{}; ///< {argv, env, input, files}
  std::optional<HarnessEnd> end{};
  Transcript transcript{};
  std::optional<GatewayRecord> gateway{};
  McpTraffic mcp{};
  Strings refused_requests{};
  std::size_t refused_calls = 0;
  std::vector<Arrival> arrivals{};
  std::vector<Submission> submissions{};
  std::optional<Verified> verified{};
  std::optional<Problem> verification{};
  /// The verifier broke. That is no error if an earlier seam left it nothing to judge.
  std::optional<Problem> verifier_error{};
  std::optional<Record> record{};
  std::optional<Problem> record_fault{}; ///< A record that is due is missing, or cannot be read.
  std::optional<Problem> cleanup{};
  /// Those that could not be watched. Of `tool-call`, the model's side is still judged.
  std::vector<Seam> not_observed{};
  /// Of a dialogue, in which all else here is of one turn. Their seams held.
  std::vector<Observations> earlier_turns{};
  bool is_cut_short = false; ///< More turns were due, so the reward says nothing of the model.

  bool observes(Seam seam) const { return std::ranges::count(not_observed, seam) == 0; }
};

} // namespace wfcore
