#pragma once

// The user's own program, which `serve` starts on the host with the user's variables.

#include "judge/observations.hpp"

namespace wfcore {

/// `argv` with each {name} of `values` filled in, and each also as the variable WF_NAME. Throws
/// Error::bad_input for a misspelt name, or a program that is not there.
Command stack_command(const Strings& argv, const StringMap& values);

/// Passes its output on. Stops it on an interrupt, or `idle_limit` after its last request.
HarnessEnd run_stack(const Command& command, Milliseconds idle_limit,
                     const std::function<Clock::time_point()>& last_request);

} // namespace wfcore
