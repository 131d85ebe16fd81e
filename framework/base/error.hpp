#pragma once

#include <wfcore/error.hpp>

#include <fmt/format.h>

#include <string>
#include <system_error>

namespace wfcore {

/// The core's one exception. Its status is the ABI's, so a plugin's error keeps its meaning.
using Error = wf::Error;

/// Error::broken, with the text of `errno` after `action`.
inline Error system_failure(std::string_view action, int code = errno) {
  return Error::broken(fmt::format("{}: {}", action, std::generic_category().message(code)));
}

} // namespace wfcore
