#pragma once

// A gateway can break a harness in ways that no comparison of its two sides shows, such as a wrong
// stop reason. So before a harness is blamed, a control runs: the same episode without the gateway.

#include "domain/gateway.hpp"
#include "plan/plan.hpp"

namespace wfcore {

/// For a model that has one, with its key.
Gateway gateway_of(const Model& model);

bool needs_control(const Planned& episode, const Result& result);

/// Blames the gateway for `result` if the control passed.
void apply_control(const Planned& episode, const Result& control, Result& result);

} // namespace wfcore
