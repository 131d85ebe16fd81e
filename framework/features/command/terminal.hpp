#pragma once

#include "domain/status.hpp"

#include <string>
#include <string_view>
#include <vector>

namespace wfcore {

enum class Tint { plain, bold, dim, green, red, yellow, magenta };

struct TableCell {
  std::string text{};
  Tint tint = Tint::plain;
};
using Table = std::vector<std::vector<TableCell>>;

/// What standard output can show.
struct Terminal {
  bool live = false;   ///< It can redraw lines.
  bool colour = false; ///< Off under NO_COLOR, and in a log.

  static Terminal detect();
  static std::size_t width();

  std::string paint(Tint tint, std::string_view text) const;
  /// "PASS ", "ERROR": in its colour, and five wide.
  std::string status_word(Status status) const;
  /// Aligned columns, a line for each row.
  std::string lay_out(const Table& table) const;
};

Tint tint_of_status(Status status);

/// Writes to standard output at once. A failed write does not stop the command.
void print(std::string_view text);
/// Throws Error::broken if a print() failed. A pipe that its reader closed is no failure.
void require_output_written();

/// Writes a line to standard error, after "wfcore: ".
void tell(std::string_view message);

} // namespace wfcore
