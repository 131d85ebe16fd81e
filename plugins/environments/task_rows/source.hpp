#pragma once

#include <wfcore/error.hpp>

#include <string>

namespace task_rows {

/// An input file's text: valid UTF-8, not blank, with LF line ends and no byte order mark.
struct Source {
  std::string name;
  std::string text;

  wf::Error error(std::size_t line, const std::string& cause) const {
    return wf::Error::bad_input(name + ":" + std::to_string(line) + ": " + cause);
  }
};

/// Throws Error::bad_input. A file past the limit is refused without being read.
Source read_source(const std::string& path, std::size_t limit_mib);

} // namespace task_rows
