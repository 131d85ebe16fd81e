#pragma once

#include <string_view>

namespace wfcore {

/// Stands for the task in an id that is about all of a workflow's tasks: that of a reward rate, and
/// that of an episode whose environment is unusable and so gave none.
inline constexpr const char* every_task = "*";

inline bool is_for_every_task(std::string_view id) {
  return id.ends_with("/*");
}

/// Whether `id` is for every task of the workflow that `other` belongs to.
inline bool covers(std::string_view id, std::string_view other) {
  return is_for_every_task(id) && other.starts_with(id.substr(0, id.size() - 1));
}

} // namespace wfcore
