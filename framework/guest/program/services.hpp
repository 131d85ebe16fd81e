#pragma once

// What the guest does for one request. Each runs in a process of its own, and throws on failure.

#include "guest/frame.hpp"

namespace wfcore {

/// Runs a command until it exits or the stream ends, then ends all that it started.
void supervise(FrameStream& stream, const Frame& request);

void receive_files(FrameStream& stream, Frame request);

/// Connects to the host, through the proxy that the variables name if there is one.
Fd dial(const std::string& host, int port);

} // namespace wfcore
