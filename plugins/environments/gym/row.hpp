#pragma once

// The two forms of a task's row.

#include <wfcore/json.hpp>

namespace gym {

/// Whether the row is {task_id: {taskset, task_id}, task_input}, as Gym writes it for typed
/// sessions.
inline bool is_materialized(const wf::Json& row) {
  return row["task_id"].is_object() && row["task_input"].is_object();
}

/// The object that has the row's `responses_create_params`.
inline const wf::Json& task_input_of(const wf::Json& row) {
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): a part of the row, like operator[]
  return is_materialized(row) ? row["task_input"] : row;
}

/// The environment's own keys, whether they stand in `task_data` or beside it.
inline wf::Json task_data_of(const wf::Json& row) {
  const wf::Json& input = task_input_of(row);
  wf::Json data = input["task_data"].is_object() ? input["task_data"] : wf::Json(wf::Object{});
  for (const auto& [key, value] : input.object()) {
    if (key != "responses_create_params" && key != "task_data") {
      data.set(key, value);
    }
  }
  return data;
}

/// A row's text with more members. They come last, so they win over those of an earlier rollout.
inline std::string with_members(const std::string& row, const wf::Object& members) {
  return row.substr(0, row.rfind('}')) + "," + wf::Json(members).dump().substr(1);
}

} // namespace gym
