#pragma once

#include "files.hpp"

#include <wfcore/json.hpp>

#include <set>

namespace harbor {

/// Shell commands that write the folder to /solution and run its solve.sh. None if the files have
/// more than 128 KiB, which is too much for a model to type.
wf::Strings typed_solution(const fs::path& folder, const std::set<fs::path>& ignored,
                           wf::StringMap variables);

} // namespace harbor
