#pragma once

#include "features/command/arguments.hpp"
#include "features/serve/served_episode.hpp"
#include "features/services/services.hpp"
#include "plan/plan.hpp"

namespace wfcore {

/// The matrix as `serve` takes it: one harness, which is the stack, no provider, and one scripted
/// or replayed model. Throws Error::bad_input for what it cannot serve.
struct ServedMatrix {
  ServedMatrix(const Arguments& arguments, Services& services);

  ResolvedMatrix parts;
  ServedParts shared;
};

/// The tools of all these episodes on one server. Throws Error::bad_input if two have one name.
Toolset all_tools(const std::vector<const Planned*>& episodes);

} // namespace wfcore
