#pragma once

#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <string_view>

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chose the name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

namespace wfcore::test {

inline std::string_view as_text(const std::uint8_t* data, std::size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

/// Aborts, so that libFuzzer keeps the input.
inline void require(bool holds, std::string_view invariant, std::string_view evidence = {}) {
  if (!holds) {
    std::cerr << "It does not hold that " << invariant << ".\n" << evidence << '\n';
    std::abort();
  }
}

} // namespace wfcore::test
