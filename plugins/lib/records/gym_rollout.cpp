#include "records/gym_rollout.hpp"

#include "common/text.hpp"

#include <utility>

namespace records {

wf::Json from_gym_rollout(const wf::Json& rollout) {
  using common::text_of;
  const wf::Json& response = rollout["response"];
  const wf::Json& reward = rollout["reward"];
  if (!reward.is_null() && !reward.is_number()) {
    throw wf::Error::bad_input("'reward' must be a number, not " + common::quote(reward.dump()));
  }
  const std::string failure = text_of(rollout["_ng_failure_class"]);
  const bool is_scored = failure.empty() && !common::is_true(rollout["mask_sample"]);
  wf::Json record = wf::Object{
      {"reward", is_scored ? reward : wf::Json()},
      {"failure", failure.empty() ? text_of(rollout["failure_reason"])
                                  : failure + ": " + text_of(rollout["_ng_failure_message"])},
      {"tokens",
       token_counts(response["usage"]["input_tokens"], response["usage"]["output_tokens"])},
      {"row", rollout["_ng_task_index"].is_integer() ? rollout["_ng_task_index"] : wf::Json()},
      {"prompt", last_user_text(rollout["responses_create_params"]["input"])}};
  if (!response["output"].is_array()) {
    return record;
  }
  wf::Array calls;
  wf::Array earlier_turns;
  std::string answer;
  bool user_spoke = false;
  for (const wf::Json& item : response["output"].array()) {
    const bool by_model =
        text_of(item["type"]) == "function_call" || text_of(item["role"]) == "assistant";
    // A user's message that follows a call is a part of that call's result.
    if (by_model && std::exchange(user_spoke, false) && !answer.empty()) {
      earlier_turns.emplace_back(wf::Object{{"calls", calls.size()}, {"answer", answer}});
    }
    user_spoke = user_spoke || text_of(item["role"]) == "user";
    if (text_of(item["type"]) == "function_call") {
      calls.push_back(
          noted_call(text_of(item["name"]), item["arguments"], text_of(item["call_id"])));
      answer.clear();
    } else if (text_of(item["role"]) == "assistant") {
      answer = text_of_content(item["content"]);
    }
  }
  record.set("calls", std::move(calls));
  record.set("earlier_turns", std::move(earlier_turns));
  record.set("answer", answer);
  return record;
}

} // namespace records
