#include "episode/job.hpp"

namespace wfcore {
namespace {

json::object to_json(const Participant& participant) {
  return {{"name", participant.name},
          {"config", wfcore::to_json(participant.config)},
          {"constraints", participant.constraints}};
}

Participant participant_from_json(const json::value& stored) {
  return {text_at(stored, "name"), plugin_config_from_json(field(stored, "config")),
          field(stored, "constraints")};
}

} // namespace

json::object to_json(const EpisodeJob& job) {
  return {{"provider", to_json(job.provider)},
          {"harness", to_json(job.harness)},
          {"environment", to_json(job.environment)},
          {"runtime", job.runtime ? json::value(to_json(*job.runtime)) : json::value()},
          {"exposure", job.exposure},
          {"toolset", to_json(job.toolset)},
          {"task", job.task.given},
          {"steps", to_json(job.steps)},
          {"expected_reward", or_null(job.expected_reward)},
          {"fail_status", job.fault.status},
          {"fail_after", job.fault.after},
          {"fail_times", job.fault.times},
          {"mcp_page_size", job.mcp.page_size},
          {"mcp_initialize_delay_ms", job.mcp.initialize_delay.count()},
          {"sandbox_name", job.sandbox_name},
          {"memory_mb", job.limits.memory_mb},
          {"max_processes", job.limits.max_processes},
          {"timeout_ms", job.timeout.count()},
          {"exit_grace_ms", job.exit_grace.count()},
          {"keep_failed", job.keep_failed},
          {"all_evidence", job.all_evidence},
          {"context", job.context.string()},
          {"live", job.live ? json::value(to_json(*job.live)) : json::value()}};
}

EpisodeJob episode_job_from_json(const json::value& stored) {
  const auto integer = [&](const char* key) { return integer_at(stored, key).value_or(0); };
  const auto count = [&](const char* key) { return static_cast<std::size_t>(integer(key)); };
  const json::value& runtime = field(stored, "runtime");
  const json::value& live = field(stored, "live");
  return {participant_from_json(field(stored, "provider")),
          participant_from_json(field(stored, "harness")),
          participant_from_json(field(stored, "environment")),
          runtime.is_null() ? std::nullopt : std::optional(runtime_from_json(runtime)),
          text_at(stored, "exposure"),
          toolset_from_json(field(stored, "toolset")),
          task_from_json(field(stored, "task")),
          steps_from_json(array_at(stored, "steps")),
          number_at(stored, "expected_reward"),
          {static_cast<int>(integer("fail_status")), count("fail_after"), count("fail_times")},
          {count("mcp_page_size"), Milliseconds(integer("mcp_initialize_delay_ms"))},
          text_at(stored, "sandbox_name"),
          limits_from(stored),
          Milliseconds(integer("timeout_ms")),
          Milliseconds(integer("exit_grace_ms")),
          flag_at(stored, "keep_failed"),
          flag_at(stored, "all_evidence"),
          live.is_null() ? std::nullopt : std::optional(live_model_from_json(live)),
          text_at(stored, "context")};
}

} // namespace wfcore
