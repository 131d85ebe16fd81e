#include "input/cells.hpp"

#include "dates.hpp"

#include <wfcore/spelling.hpp>

namespace workplace {
namespace {

/// A cell, with what a message about it needs.
struct Cell {
  const Source& source;
  std::size_t line;
  const Column& column;
  std::string& text;

  wf::Error error(const std::string& cause) const {
    return source.error(line, column.name + " " + quote(text) + " " + cause);
  }
};

/// Without leading zeros, and without the ".0" that pandas gives a column of numbers.
std::string_view whole_number(const Cell& cell) {
  constexpr std::size_t most_digits = 15;
  std::string_view digits = cell.text;
  // Not ".000": 1.000 is a thousand in much of the world.
  if (digits.ends_with(".0") || digits.ends_with(".00")) {
    digits = digits.substr(0, digits.rfind('.'));
  }
  if (!is_digits(digits) || digits.size() > most_digits) {
    throw cell.error("is not a whole number; write at most " + std::to_string(most_digits) +
                     " digits and nothing else");
  }
  return digits.substr(std::min(digits.find_first_not_of('0'), digits.size() - 1));
}

std::string flag(const Cell& cell) {
  static const Strings yes{"true", "yes", "y", "1"};
  static const Strings no{"false", "no", "n", "0"};
  const std::string folded = fold_case(cell.text);
  if (has(yes, folded)) {
    return "True";
  }
  if (has(no, folded)) {
    return "False";
  }
  throw cell.error("is neither True nor False");
}

std::string choice(const Cell& cell) {
  const Strings& choices = cell.column.choices;
  if (has(choices, cell.text)) {
    return cell.text;
  }
  for (const std::string& known : choices) {
    if (fold_case(known) == fold_case(cell.text)) {
      return known;
    }
  }
  throw cell.error("is none of " + join(choices) + wf::did_you_mean(cell.text, choices));
}

void require_address(const Cell& cell) {
  const std::string& text = cell.text;
  if (std::count(text.begin(), text.end(), '@') != 1 ||
      text.find_first_of(" \t\n,;<>") != std::string::npos) {
    throw cell.error("is not one email address");
  }
}

void store_moment(const Cell& cell, const Moment& moment) {
  const bool needs_time = cell.column.type == CellType::date_time;
  if (needs_time && moment.time.empty()) {
    throw cell.error("has no time; write YYYY-MM-DD HH:MM:SS");
  }
  // Spreadsheets add midnight to a plain date.
  cell.text = !needs_time && moment.time == "00:00:00" ? moment.day : moment.text();
}

/// Dates such as 01/02/2024 are read in the one order that fits every such date in the file.
DateOrder order_of(const std::vector<Cell>& dates) {
  const Cell* only_day_first = nullptr;
  const Cell* only_month_first = nullptr;
  const Cell* ambiguous = nullptr;
  for (const Cell& cell : dates) {
    const auto day_first = parse_moment(cell.text, DateOrder::day_first);
    const auto month_first = parse_moment(cell.text, DateOrder::month_first);
    if (!day_first && !month_first) {
      throw cell.error(cell.column.type == CellType::date
                           ? "is not a date; write YYYY-MM-DD"
                           : "is not a date and time; write YYYY-MM-DD HH:MM:SS");
    }
    if (!day_first || !month_first) {
      (day_first ? only_day_first : only_month_first) = &cell;
    } else if (day_first != month_first && ambiguous == nullptr) {
      ambiguous = &cell;
    }
    if (only_day_first != nullptr && only_month_first != nullptr) {
      const Cell& other = day_first ? *only_month_first : *only_day_first;
      throw cell.error("has day and month in another order than " + quote(other.text) +
                       " on line " + std::to_string(other.line) + "; write YYYY-MM-DD");
    }
  }
  if (ambiguous != nullptr && only_day_first == nullptr && only_month_first == nullptr) {
    throw ambiguous->error("is ambiguous: the day or the month may come first; write YYYY-MM-DD");
  }
  return only_day_first != nullptr ? DateOrder::day_first : DateOrder::month_first;
}

/// Returns false for a date that cannot be read without the rest of the file.
bool clean_alone(const Cell& cell) {
  constexpr std::size_t visitor_id_width = 4;
  switch (cell.column.type) {
  case CellType::text:
    break;
  case CellType::id:
    cell.text = zero_padded(whole_number(cell), id_width);
    break;
  case CellType::visitor_id:
    cell.text = zero_padded(whole_number(cell), visitor_id_width);
    break;
  case CellType::count:
    cell.text = std::string(whole_number(cell));
    break;
  case CellType::address:
    require_address(cell);
    break;
  case CellType::flag:
    cell.text = flag(cell);
    break;
  case CellType::choice:
    cell.text = choice(cell);
    break;
  case CellType::date:
  case CellType::date_time:
    const auto moment = parse_moment(cell.text);
    if (moment) {
      store_moment(cell, *moment);
    }
    return moment.has_value();
  }
  return true;
}

} // namespace

void clean_cells(const Source& source, const Schema& schema, std::vector<Record>& records) {
  std::vector<Cell> unread_dates;
  for (Record& record : records) {
    for (std::size_t index = 0; index < schema.columns.size(); ++index) {
      const Cell cell{source, record.line, schema.columns[index], record.cells[index]};
      if (cell.text.empty() && !cell.column.may_be_empty) {
        throw source.error(record.line, cell.column.name + " is empty");
      }
      if (!cell.text.empty() && !clean_alone(cell)) {
        unread_dates.push_back(cell);
      }
    }
  }
  const DateOrder order = order_of(unread_dates);
  for (const Cell& cell : unread_dates) {
    store_moment(cell, parse_moment(cell.text, order).value());
  }
}

} // namespace workplace
