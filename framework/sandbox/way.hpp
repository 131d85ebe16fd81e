#pragma once

#include "domain/constraints.hpp"

namespace wfcore {

/// How the worker reaches the guest helper.
enum class Way {
  streams, ///< The input and output of one long `exec`.
  route,   ///< The guest dials the host.
  port,    ///< The host opens a WebSocket to a port of the sandbox.
  calls,   ///< Short calls of `exec`, with data in an argument and in the output.
};

inline Way choose_way(const Constraints& provider, bool has_route) {
  if (provider.has_feature("ports")) {
    return Way::port;
  }
  // The other two begin with input, and end with their `exec`.
  if (provider.has_feature("no_input") || provider.max_call_seconds) {
    return Way::calls;
  }
  if (has_route) {
    return Way::route;
  }
  const bool lesser = provider.has_feature("no_streaming") || provider.has_feature("text_output") ||
                      provider.has_feature("merged_output") || provider.max_output_bytes;
  return lesser ? Way::calls : Way::streams;
}

inline bool is_detached(Way way) {
  return way == Way::port || way == Way::calls;
}

} // namespace wfcore
