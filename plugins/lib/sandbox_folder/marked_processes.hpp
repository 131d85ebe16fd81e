#pragma once

#include <wfcore/json.hpp>

#include <sys/types.h>

namespace daemonless {

/// Kills it and waits. False if it stays.
bool end_process(pid_t id);

/// Kills each process that has one of `marks` in `place`, with its descendants, and waits for them.
/// `place` is "cmdline", or "environ", which is inherited and so finds orphans too. Throws
/// Error::refused if one stays.
void end_marked_processes(const char* place, const wf::Strings& marks);

} // namespace daemonless
