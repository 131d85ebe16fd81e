#include "input/header.hpp"

#include "input/csv.hpp"

#include <wfcore/spelling.hpp>

namespace workplace {
namespace {

constexpr std::size_t lines_searched = 20;
constexpr std::size_t longest_header = 1 << 16;

/// "Event ID", "eventId" and "event_id" are one name.
Strings plain_names(const Strings& names) {
  Strings plain;
  for (const std::string& name : names) {
    plain.push_back(fold_case(name));
    std::erase_if(plain.back(), [](char letter) { return contains(" _-/", {&letter, 1}); });
  }
  return plain;
}

struct Candidate {
  std::size_t line = 0;
  char delimiter = ',';
  Strings cells;
  std::ptrdiff_t matches = 0;
};

Candidate best_candidate(std::string_view text, const Strings& wanted) {
  Candidate best;
  for (std::size_t number = 1; number <= lines_searched && !text.empty(); ++number) {
    const std::string_view line = take_line(text).substr(0, longest_header);
    for (const char delimiter : {',', ';', '\t', '|'}) {
      Strings cells = split_cells(line, delimiter);
      const Strings found = plain_names(cells);
      const auto matches = std::count_if(wanted.begin(), wanted.end(),
                                         [&](const std::string& name) { return has(found, name); });
      if (matches > best.matches) {
        best = {number, delimiter, std::move(cells), matches};
      }
      if (matches == std::ssize(wanted)) {
        return best;
      }
    }
  }
  return best;
}

std::string missing_column(const std::string& name, const Strings& cells, const Strings& wanted) {
  const std::string* nearest = nullptr;
  for (const std::string& cell : cells) {
    if (!cell.empty() && !has(wanted, plain_names({cell}).front()) &&
        (nearest == nullptr || wf::edit_distance(cell, name) < wf::edit_distance(*nearest, name))) {
      nearest = &cell;
    }
  }
  const std::string cause = "the column " + quote(name) + " is missing";
  return nearest == nullptr
             ? cause
             : cause + ", and " + quote(*nearest) + " is unknown" + wf::did_you_mean(name, {name});
}

} // namespace

Header find_header(const Source& source, const Schema& schema) {
  const Strings names = schema.column_names();
  const Strings wanted = plain_names(names);
  const Candidate best = best_candidate(source.text, wanted);
  if (best.matches == 0) {
    throw source.error(1, "no header in the first " + std::to_string(lines_searched) +
                              " lines; expected the columns " + join(names));
  }
  Header header{best.line, best.delimiter, best.cells.size(), {}};
  const Strings found = plain_names(best.cells);
  for (std::size_t index = 0; index < names.size(); ++index) {
    const auto place = std::find(found.begin(), found.end(), wanted[index]);
    if (place == found.end()) {
      throw source.error(best.line, missing_column(names[index], best.cells, wanted));
    }
    if (std::count(place, found.end(), wanted[index]) > 1) {
      throw source.error(best.line, "the column " + quote(names[index]) + " appears twice");
    }
    header.positions.push_back(static_cast<std::size_t>(place - found.begin()));
  }
  return header;
}

} // namespace workplace
