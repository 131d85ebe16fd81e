#pragma once

#include "files.hpp"

#include <wfcore/json.hpp>

#include <optional>
#include <set>

namespace harbor {

inline constexpr std::uintmax_t max_solution_bytes = 128 << 10;

/// Shell steps that write the folder to /solution and run its solve.sh. The files travel inside the
/// commands, so that they are in no sandbox whose model does not play them. Nothing if they are
/// larger than max_solution_bytes.
std::optional<wf::Array> solution_steps(const fs::path& folder, const std::set<fs::path>& ignored,
                                        wf::StringMap variables);

} // namespace harbor
