#pragma once

#include "common/source.hpp"
#include "common/text.hpp"

#include <filesystem>
#include <fstream>
#include <sstream>

namespace harbor {

namespace fs = std::filesystem;

inline wf::Error bad_file(const fs::path& file, std::size_t line, const std::string& cause) {
  return wf::Error::bad_input(file.string() + ":" + std::to_string(line) + ": " + cause);
}

inline std::string read_file(const fs::path& file) {
  constexpr std::uintmax_t most_bytes = 1 << 20;
  if (!fs::is_regular_file(file)) {
    throw bad_file(file, 1, "the task needs this file, and it is missing");
  }
  if (fs::file_size(file) > most_bytes) {
    throw bad_file(file, 1, "the file is larger than 1 MiB");
  }
  const std::ifstream stream(file, std::ios::binary);
  if (!stream) {
    throw bad_file(file, 1, "the file cannot be read");
  }
  std::ostringstream content;
  content << stream.rdbuf();
  return content.str();
}

/// With LF line ends and no byte order mark. Throws Error::bad_input unless it is UTF-8.
inline std::string read_text(const fs::path& file) {
  return common::source_from(file, read_file(file)).text;
}

} // namespace harbor
