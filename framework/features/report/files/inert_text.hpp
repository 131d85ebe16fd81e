#pragma once

// Stored text may come from a sandbox. These keep it text in a report.

#include <string>
#include <string_view>

namespace wfcore {

/// As printable(), and also spells out what XML forbids, what reverses the direction of text, and
/// the markers that CI services act on in a log or a test's output.
std::string inert_text(std::string_view text);

/// One code span of at most about `limit` bytes of the text. Not for a table.
std::string markdown_code(std::string_view text, std::size_t limit = 500);

/// One line in which every word that could be markup, a link or a mention is in a code span. It
/// must follow something on its line.
std::string markdown_text(std::string_view text, std::size_t limit = 1000);

/// As markdown_text(), for a table's cell.
std::string markdown_cell(std::string_view text);

/// An indented code block, which no content can end. It must follow an empty line.
std::string markdown_block(std::string_view text);

} // namespace wfcore
