#include "input/csv.hpp"

#include <csv.h>

#include <optional>
#include <utility>

namespace workplace {
namespace {

/// Owns a libcsv parser. Fed a line at a time, it ends at most one row with each.
class Parser {
public:
  Parser(char delimiter, unsigned char options) {
    csv_init(&state_, options);
    csv_set_delim(&state_, static_cast<unsigned char>(delimiter));
    // By default libcsv takes a tab for padding, even where it is the delimiter.
    csv_set_space_func(&state_, [](unsigned char byte) { return byte == ' ' ? 1 : 0; });
    constexpr std::size_t growth_bytes = 1 << 16;
    csv_set_blk_size(&state_, growth_bytes);
  }
  Parser(const Parser&) = delete;
  Parser& operator=(const Parser&) = delete;
  ~Parser() { csv_free(&state_); }

  /// These two return false at a misplaced quote.
  bool feed(std::string_view line) {
    return csv_parse(&state_, line.data(), line.size(), on_cell, on_row, this) == line.size();
  }
  bool finish() { return csv_fini(&state_, on_cell, on_row, this) == 0; }

  std::optional<Strings> take_row() {
    if (!std::exchange(row_ended_, false)) {
      return std::nullopt;
    }
    Strings row(std::make_move_iterator(cells_.begin()), std::make_move_iterator(cells_.end()));
    cells_.clear();
    return row;
  }

private:
  static void on_cell(void* bytes, std::size_t size, void* self) {
    static_cast<Parser*>(self)->cells_.emplace_back(trim({static_cast<const char*>(bytes), size}));
  }
  static void on_row(int /*terminator*/, void* self) {
    static_cast<Parser*>(self)->row_ended_ = true;
  }

  csv_parser state_{};
  Strings cells_;
  bool row_ended_ = false;
};

} // namespace

void read_records(const Source& source, std::size_t first_line, char delimiter,
                  const std::function<void(Record&)>& take) {
  // Strict, or an unclosed quote would swallow the rows below it. Blank lines count as rows, which
  // keeps the line numbers right.
  Parser parser(delimiter, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
  std::size_t row_line = first_line;
  const auto pass_on_row = [&](std::size_t last_line) {
    if (auto cells = parser.take_row()) {
      Record record{std::exchange(row_line, last_line + 1), std::move(*cells)};
      if (std::any_of(record.cells.begin(), record.cells.end(),
                      [](const std::string& cell) { return !cell.empty(); })) {
        take(record);
      }
    }
  };
  std::size_t number = 0;
  for (std::string_view rest = source.text; !rest.empty();) {
    const std::string_view line = take_line(rest);
    if (++number >= first_line && !parser.feed(line)) {
      throw source.error(row_line, "a stray or unclosed quote; put the whole cell in quotes, and "
                                   "double each quote inside it");
    }
    pass_on_row(number);
  }
  if (!parser.finish()) {
    throw source.error(row_line, "a quote is never closed");
  }
  pass_on_row(number);
}

Strings split_cells(std::string_view line, char delimiter) {
  Parser parser(delimiter, 0);
  parser.feed(line);
  parser.finish();
  return parser.take_row().value_or(Strings{});
}

} // namespace workplace
