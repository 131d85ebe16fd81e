#pragma once

// What the guest does for one request. Each runs in a process of its own, and throws on failure.

#include "sandbox/guest/frame.hpp"

namespace wfcore {

/// Runs a command until it exits or the stream ends, then ends all that it started.
void supervise(FrameStream& stream, const Frame& request);

void receive_files(FrameStream& stream, Frame request);

/// Waits until something listens on the port or `stream` ends, then carries bytes both ways.
void relay(int stream, const std::string& address, int port);

/// The clients of the two exposures that use the shell. They return the exit status.
int call_app(const std::string& access_file, const std::vector<std::string>& words);
int post_json(const std::string& access_file, const std::vector<std::string>& words);

/// Connects to the host, through the proxy that the variables name if there is one.
Fd dial(const std::string& host, int port);

} // namespace wfcore
