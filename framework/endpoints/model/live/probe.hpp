#pragma once

#include "base/clock.hpp"
#include "domain/live_model.hpp"
#include "domain/problem.hpp"
#include "endpoints/model/codecs/api.hpp"

namespace wfcore {

/// Asks a live model for one forced tool call. Nothing if it makes the call. A server that cannot,
/// such as one without a tool parser, would otherwise be scored as a model that never uses tools.
std::optional<Problem> probe_live_model(const LiveModel& model, const ModelApi& api,
                                        Milliseconds limit = 60s);

} // namespace wfcore
