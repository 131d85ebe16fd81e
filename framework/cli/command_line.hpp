#pragma once

#include "base/json.hpp"

#include <functional>

namespace wfcore {

/// An option or a positional argument.
struct Parameter {
  std::string name;       ///< "--out", or "MATRIX" for a positional one.
  std::string short_name; ///< "-j", or empty.
  /// "DIR", "FILE", "GLOB", or choices as "a|b". In brackets if optional; empty for a flag.
  std::string value;
  std::string about;
  bool required = false;
  bool repeats = false;

  bool is_option() const { return name.starts_with('-'); }
};

/// What the parser takes, as plain values for the help and for completion.
struct Grammar {
  std::string name;
  std::string about;
  std::vector<Parameter> parameters; ///< A command's include those that every command takes.
  std::vector<Grammar> commands;
};

Grammar command_grammar();

/// What `words` ask for, to be called for its exit status. Throws if they are bad usage.
std::function<int()> parse_command_line(Strings words);

} // namespace wfcore
