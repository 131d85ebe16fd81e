#include "features/report/files/trajectory.hpp"

#include "base/error.hpp"
#include "run/storage/stored_evidence.hpp"
#include "run/storage/stored_run.hpp"

namespace wfcore {
namespace {

constexpr std::size_t conversation_bytes = 64 << 20;

json::object tool_call(const json::value& call) {
  json::object made{{"tool_call_id", text_at(call, "id")},
                    {"function_name", text_at(call, "name")},
                    {"arguments", object_at(call, "arguments")}};
  // ATIF has no place for free text, or for arguments that were not JSON.
  if (const json::value& given = field(call, "arguments"); !given.is_object()) {
    made["extra"].emplace_object()["raw_arguments"] = given;
  }
  return made;
}

/// A tool's answer is part of the step that called it.
class Steps {
public:
  void add(const json::value& message) {
    const std::string role = text_at(message, "role");
    if (role == "tool") {
      observe(text_at(message, "call_id"), text_at(message, "text"));
      return;
    }
    const char* source = role == "assistant" ? "agent" : role == "user" ? "user" : "system";
    json::object& step = open(source, text_at(message, "text"));
    if (role == "assistant" && !array_at(message, "calls").empty()) {
      json::array& calls = step["tool_calls"].emplace_array();
      for (const json::value& call : array_at(message, "calls")) {
        calls.push_back(tool_call(call));
        callers_[text_at(call, "id")] = list.size() - 1;
      }
    }
  }

  json::array list;

private:
  json::object& open(const char* source, const std::string& text) {
    list.push_back(
        json::object{{"step_id", list.size() + 1}, {"source", source}, {"message", text}});
    return list.back().get_object();
  }

  void observe(const std::string& call_id, const std::string& text) {
    const auto caller = callers_.find(call_id);
    json::object answer{{"content", text}};
    if (caller != callers_.end()) {
      answer["source_call_id"] = call_id;
    }
    json::object& step =
        caller != callers_.end() ? list[caller->second].get_object() : open("system", "");
    json::value& observation = step["observation"];
    if (observation.is_null()) {
      observation.emplace_object()["results"].emplace_array();
    }
    observation.at("results").get_array().push_back(std::move(answer));
  }

  std::map<std::string, std::size_t> callers_;
};

/// Nothing if the conversation has no message, since a trajectory needs a step.
std::optional<json::object> trajectory_of(const Result& attempt, const json::value& conversation,
                                          const std::string& harness_version) {
  Steps steps;
  for (const json::value& message : array_at(conversation, "messages")) {
    steps.add(message);
  }
  if (steps.list.empty()) {
    return std::nullopt;
  }
  json::object metrics{{"total_steps", steps.list.size()}};
  if (attempt.tokens) {
    metrics["total_prompt_tokens"] = attempt.tokens->input;
    metrics["total_completion_tokens"] = attempt.tokens->output;
  }
  return json::object{
      {"schema_version", "ATIF-v1.8"},
      {"session_id", attempt.sandbox_name.empty() ? attempt.id : attempt.sandbox_name},
      {"agent", json::object{{"name", attempt.harness},
                             {"version", harness_version.empty() ? "unknown" : harness_version},
                             {"model_name", attempt.model}}},
      {"steps", std::move(steps.list)},
      {"final_metrics", std::move(metrics)},
      {"extra", json::object{{"id", attempt.id},
                             {"status", name_of(attempt.status)},
                             {"seam", encode(attempt.seam)},
                             {"reward", or_null(attempt.reward)}}}};
}

void write_trajectory(const Overview& run, const Result& attempt) {
  const auto folder = evidence_folder(run.folder, attempt);
  const std::string text =
      folder ? file_end(*folder / "conversation.json", conversation_bytes) : "";
  if (!folder || text.empty()) {
    return;
  }
  if (const auto trajectory =
          trajectory_of(attempt, parse_json(text), run.harness_version(attempt.harness))) {
    write_file(*folder / "trajectory.json", dump_indented(*trajectory));
  }
}

} // namespace

void write_trajectories(const Overview& run) {
  if (!run.has_evidence) {
    return;
  }
  std::string first_problem;
  const auto write = [&](const Result& attempt) {
    try {
      write_trajectory(run, attempt);
    } catch (const Error& error) {
      if (first_problem.empty()) {
        first_problem = fmt::format("{}: {}", attempt.evidence, error.what());
      }
    }
  };
  for_each_result(run.folder, [&](const Result& result) {
    if (result.attempts.empty()) {
      write(result);
    }
    std::ranges::for_each(result.attempts, write);
  });
  if (!first_problem.empty()) {
    throw Error::broken(first_problem);
  }
}

} // namespace wfcore
