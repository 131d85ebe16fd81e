#pragma once

#include "base/described.hpp"

namespace wfcore {

struct TokenCount {
  std::int64_t input = 0; ///< Cached ones too.
  std::int64_t output = 0;
};
BOOST_DESCRIBE_STRUCT(TokenCount, (), (input, output))

} // namespace wfcore
