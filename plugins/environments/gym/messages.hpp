#pragma once

#include "task_rows/part.hpp"

#include <wfcore/environment.hpp>

namespace gym {

/// Reads the messages of a row's `responses_create_params` into the task. What no harness could be
/// given becomes the task's skip. Throws Part::error() for what Gym itself would refuse.
void read_messages(const task_rows::Part& request, wf::Task& task);

} // namespace gym
