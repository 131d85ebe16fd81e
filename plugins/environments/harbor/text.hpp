#pragma once

#include <wfcore/error.hpp>

#include <algorithm>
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

inline std::string trimmed(const std::string& text) {
  constexpr const char* blanks = " \t\r\n";
  const std::size_t first = text.find_first_not_of(blanks);
  return first == text.npos ? "" : text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

inline std::string lower_case(std::string text) {
  std::transform(text.begin(), text.end(), text.begin(),
                 [](unsigned char letter) { return std::tolower(letter); });
  return text;
}

} // namespace harbor
