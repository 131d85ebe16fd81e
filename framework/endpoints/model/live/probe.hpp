#pragma once

#include "base/clock.hpp"
#include "domain/live_model.hpp"
#include "domain/problem.hpp"
#include "domain/transcript.hpp"
#include "endpoints/model/codecs/api.hpp"

namespace wfcore {

/// Asks a live model for one forced tool call. Nothing if it makes the call. A server that cannot,
/// such as one without a tool parser, would otherwise be scored as a model that never uses tools.
std::optional<Problem> probe_live_model(const LiveModel& model, const ModelApi& api,
                                        Milliseconds limit = 60s);

/// Whether the model finished without a call of the environment's tools, or without any call.
bool ignored_its_tools(const Transcript& transcript);

/// For a model that did: whether tools get to it at all, and in the form that the harness gave
/// them. A gateway may drop only those in a namespace, those of MCP, a tool search, or those of a
/// streamed request.
std::optional<Problem> probe_silent_model(const LiveModel& model, const Transcript& transcript,
                                          Milliseconds limit);

} // namespace wfcore
