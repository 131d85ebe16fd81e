#pragma once

#include <fmt/format.h>

#include <sys/random.h>

#include <cerrno>
#include <cstdint>
#include <string>
#include <system_error>

namespace wfcore {

/// From the kernel, so fit for secrets.
inline std::uint64_t random_number() {
  std::uint64_t number = 0;
  if (::getentropy(&number, sizeof number) != 0) {
    throw std::system_error(errno, std::generic_category(), "getentropy");
  }
  return number;
}

inline std::string random_hex(std::size_t digits) {
  std::string text;
  while (text.size() < digits) {
    text += fmt::format("{:016x}", random_number());
  }
  return text.substr(0, digits);
}

/// Version 4.
inline std::string random_uuid() {
  return fmt::format("{}-{}-4{}-8{}-{}", random_hex(8), random_hex(4), random_hex(3), random_hex(3),
                     random_hex(12));
}

} // namespace wfcore
