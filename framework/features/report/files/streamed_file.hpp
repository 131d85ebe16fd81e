#pragma once

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/random.hpp"

#include <fstream>
#include <functional>

namespace wfcore {

/// As write_file(), for a report too large to hold: it appears whole or not at all. Throws.
inline void stream_file(const fs::path& file, const std::function<void(std::ostream&)>& write) {
  const fs::path partial = file.parent_path() / (".partial-" + random_hex(8));
  try {
    std::ofstream out(partial, std::ios::binary);
    if (out) {
      write(out);
      out.close();
    }
    if (!out || ::rename(partial.c_str(), file.c_str()) != 0) {
      throw system_failure("cannot write " + file.string());
    }
  } catch (...) {
    std::error_code absent;
    fs::remove(partial, absent);
    throw;
  }
}

} // namespace wfcore
