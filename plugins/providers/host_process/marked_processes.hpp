#pragma once

#include <wfcore/json.hpp>

namespace host_process {

/// Kills each process whose variables hold one of `marks`, with its descendants, and waits for
/// them. Variables are inherited, so this finds orphans too. Throws Error::refused if one stays.
void end_marked_processes(const wf::Strings& marks);

} // namespace host_process
