#pragma once

#include <wfcore/driven_harness.hpp>

namespace gym_agent {

/// The task as a row of Gym's. It is the environment's own row if that has one, with the turn's
/// prompt and tools. `omitted` are keys of `responses_create_params` to leave out.
wf::Json row_of(const wf::DrivenTurn& turn, const std::string& model, const wf::Strings& omitted);

} // namespace gym_agent
