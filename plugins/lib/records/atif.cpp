#include "records/atif.hpp"

namespace records {

wf::Json from_atif(const wf::Json& trajectory) {
  using common::text_of;
  if (!trajectory["steps"].is_array()) {
    throw wf::Error::bad_input("the trajectory has no list of 'steps'");
  }
  wf::Array calls;
  std::string prompt;
  std::string answer;
  bool has_answered = false;
  for (const wf::Json& step : trajectory["steps"].array()) {
    const std::string source = text_of(step["source"]);
    if (source == "user" && !has_answered) {
      prompt += (prompt.empty() ? "" : "\n\n") + text_of_content(step["message"]);
    }
    // A trajectory that goes on after a summary begins with copies of earlier steps.
    if (source != "agent" || common::is_true(step["is_copied_context"])) {
      continue;
    }
    has_answered = true;
    answer = text_of_content(step["message"]);
    for (const wf::Json& call : common::items_of(step["tool_calls"])) {
      calls.push_back(noted_call(text_of(call["function_name"]), call["arguments"],
                                 text_of(call["tool_call_id"])));
    }
  }
  const wf::Json& totals = trajectory["final_metrics"];
  return wf::Object{
      {"calls", std::move(calls)},
      {"answer", answer},
      {"prompt", prompt},
      {"tokens", token_counts(totals["total_prompt_tokens"], totals["total_completion_tokens"])}};
}

} // namespace records
