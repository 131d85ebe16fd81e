#pragma once

#include "options.hpp"

namespace harbor {

/// The real path of something that a compose file names. Throws Unrunnable unless it lies in the
/// task's folder `root`, and Error::bad_input if it is missing or a link in it leads out.
fs::path own_path(const fs::path& named, const fs::path& root);

/// What `docker compose config` makes of the task's file, between the ones that Harbor puts around
/// it. Compose reads none of the host's variables, and no file outside `root`.
wf::Json load_compose(const Definition& definition, const fs::path& root, const Options& options);

} // namespace harbor
