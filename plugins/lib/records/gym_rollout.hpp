#pragma once

#include "records/record.hpp"

namespace records {

/// The record in one of NeMo Gym's rollouts, which is an agent's reply to /run. Throws
/// Error::bad_input if its reward is no number.
wf::Json from_gym_rollout(const wf::Json& rollout);

} // namespace records
