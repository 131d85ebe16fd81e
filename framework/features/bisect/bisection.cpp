#include "features/bisect/bisection.hpp"

#include <numeric>
#include <vector>

namespace wfcore {

Boundary bisect(std::size_t count, const std::function<Finding(std::size_t place)>& test) {
  Boundary boundary{0, count - 1};
  std::vector<std::size_t> untried(count - 2);
  std::iota(untried.begin(), untried.end(), 1);
  while (!untried.empty()) {
    const auto middle = untried.begin() + static_cast<std::ptrdiff_t>(untried.size() / 2);
    switch (test(*middle)) {
    case Finding::good:
      boundary.last_good = *middle;
      untried.erase(untried.begin(), middle + 1);
      break;
    case Finding::bad:
      boundary.first_bad = *middle;
      untried.erase(middle, untried.end());
      break;
    case Finding::untestable:
      untried.erase(middle);
      break;
    }
  }
  return boundary;
}

} // namespace wfcore
