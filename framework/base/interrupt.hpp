#pragma once

// SIGINT, SIGTERM and SIGHUP, as a state that any thread can test or wait for.

#include <chrono>

namespace wfcore {

/// From here on these signals only set the state. Also ignores SIGPIPE. With a `limit`, SIGALRM
/// ends the process that long after the first one.
void catch_interrupts(std::chrono::seconds limit = {});

/// The first signal that was caught, or 0.
int interrupted();

/// Readable from the first signal on.
int interrupt_fd();

/// Sets the state as SIGTERM would.
void raise_interrupt();

/// For a command that a signal ends in the ordinary way. A later one sets the state again.
void clear_interrupt();

} // namespace wfcore
