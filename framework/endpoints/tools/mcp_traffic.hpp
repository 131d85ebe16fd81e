#pragma once

#include "base/clock.hpp"
#include "base/json.hpp"

#include <set>

namespace wfcore {

/// Ways to make the MCP server as awkward as real ones are.
struct McpOptions {
  std::size_t page_size = 0; ///< Zero lists all tools at once.
  Milliseconds initialize_delay{0};
};

/// What the harness did at the MCP endpoint.
struct McpTraffic {
  std::size_t messages = 0;
  std::string protocol_version{};
  std::set<std::string> listed{};
  Clock::time_point first_listing = never;
};

} // namespace wfcore
