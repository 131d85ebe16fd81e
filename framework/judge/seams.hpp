#pragma once

// The checks behind judge(). Each assumes that the seams before it held.

#include "judge/observations.hpp"

namespace wfcore {

std::optional<Problem> check_model(const Observations& seen);
/// The part of that which looks for a task's earlier turns and files.
std::optional<Problem> check_context(const Observations& seen);
std::optional<Problem> check_completion(const Observations& seen);
std::optional<Problem> check_verification(const Observations& seen);

std::optional<Problem> check_record(const Observations& seen, Strings& warnings);
/// The shortcoming with which a wrong count of tokens in a record is a warning.
inline constexpr const char* miscounted_tokens = "record.tokens";
/// The episode was spoilt by `fault`, which is not the agent's, so its record must have no reward.
std::optional<Problem> check_unscored(const Observations& seen, const std::string& fault);
/// Which of "calls", "reward" and "tokens" check_record() compares.
Strings audited_parts(const Observations& seen);
/// The part of that for a harness that asks the verifier by itself. A problem leaves no reward.
std::optional<Problem> check_submissions(const Observations& seen);

std::optional<Problem> check_delivery(const Observations& seen, Strings& warnings);
inline std::optional<Problem> check_delivery(const Observations& seen) {
  Strings ignored;
  return check_delivery(seen, ignored);
}
/// The part of that which looks at each turn's tools. If `only` is not empty, it names those to
/// judge.
std::optional<Problem> check_shown_tools(const Observations& seen, Strings& warnings,
                                         const Strings& only = {});
std::optional<Problem> check_distinct(const Observations& seen,
                                      const std::vector<ShownTool>& tools);
/// The environment's tools changed, and these new ones were not shown.
Problem missed_change(const Observations& seen, const Strings& missing);
/// Where the names that were shown differ from the harness's declaration.
std::optional<std::string> naming_warning(const Observations& seen);

/// For each arrival, the model's call that caused it, or null.
std::vector<const IssuedCall*> pair_calls(const Observations& seen);
std::optional<Problem> check_calls(const Observations& seen, Strings& warnings);
/// The parts of that: whether one result got back, and whether the history kept what it was given.
std::optional<Problem> check_result(const Observations& seen, const IssuedCall& issued,
                                    const Arrival& arrival, Strings& warnings);
std::optional<Problem> check_forgetting(const Observations& seen);
std::optional<Problem> check_history(const Observations& seen, Strings& warnings);

/// Whether `sent` is the file with this base64 `data`, or for an image, may be a smaller copy.
bool stands_for(const Attachment& sent, const std::string& data, bool is_image);

/// The harness never told the model of this call. `lead` begins the reason.
Problem unanswered(const Observations& seen, const IssuedCall& issued, const std::string& lead);

/// The input schema of the intent's tool; null for a tool that does not exist.
const json::value& schema_of(const Observations& seen, const Intent& intent);
/// Whether the call names no tool or breaks its schema, so that a harness may refuse or repair it.
bool is_mistake(const Observations& seen, const Intent& intent);
/// "send_email (called as mcp__mail__send_email)".
std::string label_of(const IssuedCall& issued);
/// What the model was told of the call, or how the harness ended without telling it.
std::string describe_answer(const Observations& seen, const IssuedCall& issued);
/// "exited with status 1: LAST WORDS", or how it was stopped.
std::string describe_end(const Observations& seen);
/// The end of the harness's standard error and output.
std::string last_output_of(const Observations& seen);

} // namespace wfcore
