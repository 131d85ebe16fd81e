#pragma once

#include <wfcore/error.hpp>

#include <string>

namespace common {

/// An input file's text: valid UTF-8, with LF line ends and no byte order mark.
struct Source {
  std::string name;
  std::string text;

  wf::Error error(std::size_t line, const std::string& cause) const {
    return wf::Error::bad_input(name + ":" + std::to_string(line) + ": " + cause);
  }
};

/// With LF line ends and no byte order mark.
std::string plain_text(std::string bytes);

/// Throws Error::bad_input unless the bytes are UTF-8 text.
Source source_from(std::string name, std::string bytes);

/// Also refuses a blank file, and without reading it, one past the limit.
Source read_source(const std::string& path, std::size_t limit_mib);

} // namespace common
