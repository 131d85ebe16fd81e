#pragma once

#include <cstddef>
#include <functional>

namespace wfcore {

enum class Finding { good, bad, untestable };

/// Places in a list. All between the two are untestable, so any of those may be the first bad one.
struct Boundary {
  std::size_t last_good = 0;
  std::size_t first_bad = 0;
};

/// Narrows a list of `count`, at least two, whose first is good and whose last is bad. `test` is
/// asked about neither end, and about no place twice. Pure but for `test`.
Boundary bisect(std::size_t count, const std::function<Finding(std::size_t place)>& test);

} // namespace wfcore
