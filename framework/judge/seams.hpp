#pragma once

// The checks behind judge(). Each assumes that the seams before it held.

#include "judge/observations.hpp"

namespace wfcore {

std::optional<SeamProblem> check_model(const Observations& seen);
std::optional<SeamProblem> check_completion(const Observations& seen);

std::optional<SeamProblem> check_delivery(const Observations& seen);
/// Where the names that were shown differ from the harness's declaration.
std::optional<std::string> naming_warning(const Observations& seen);

/// For each arrival, the model's call that caused it, or null.
std::vector<const IssuedCall*> pair_calls(const Observations& seen);
std::optional<SeamProblem> check_calls(const Observations& seen, Strings& warnings);

/// "exited with status 1: LAST WORDS", or how it was stopped.
std::string describe_end(const Observations& seen);

} // namespace wfcore
