#include "base/described.hpp"

#include "base/text.hpp"

namespace wfcore {

void refuse_value(std::string_view key, const json::value& stored) {
  throw Error::bad_input(fmt::format("'{}' cannot be {}", key, excerpt(dump(stored), 60)));
}

} // namespace wfcore
