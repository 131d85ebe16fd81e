#pragma once

#include "base/described.hpp"

namespace wfcore {

/// Zero is no limit.
struct ResourceLimits {
  std::int64_t memory_mb = 0;
  std::int64_t max_processes = 0;
};
BOOST_DESCRIBE_STRUCT(ResourceLimits, (), (memory_mb, max_processes))

} // namespace wfcore
