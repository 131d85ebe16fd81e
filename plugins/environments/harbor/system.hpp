#pragma once

#include "dockerfile.hpp"
#include "options.hpp"

namespace harbor {

/// The sandbox for one of a task's containers.
struct System {
  std::string image;
  wf::TaskSetup setup;
};

/// Each phase's network, by its name.
using Phases = std::map<std::string, Hosts>;

/// `used` are the phases of this sandbox after "start", and `shown` those that another one has.
/// Throws Unrunnable, or Error::bad_input for broken files.
System system_for(const Definition& definition, const fs::path& root, Phases used,
                  const Phases& shown, const Options& options);

/// What must be copied into that sandbox once it is there.
std::vector<Copy> copies_for(const Definition& definition, const Options& options);

} // namespace harbor
