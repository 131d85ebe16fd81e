#include "table.hpp"

#include <wfcore/json.hpp>

namespace workplace {
namespace {

std::string comparable(const Column& column, const std::string& value) {
  return column.case_matters ? value : fold_case(value);
}

/// The cells of `row`, but its id, that the verdict tells from those of `before`.
wf::Object differing_cells(const Schema& schema, const Row& before, const Row& row) {
  wf::Object cells;
  for (std::size_t index = schema.has_ids() ? 1 : 0; index < row.size(); ++index) {
    const Column& column = schema.columns[index];
    std::string value = comparable(column, row[index]);
    if (value != comparable(column, before[index])) {
      cells.push_back({column.name, std::move(value)});
    }
  }
  return cells;
}

} // namespace

Table::Table(const Schema& schema, const std::vector<Row>& start) : schema_(schema) {
  rows_.reserve(start.size());
  for (const Row& row : start) {
    rows_.push_back(&row);
  }
  origins_ = rows_;
}

const Row* Table::find(std::string_view id) const {
  const auto found =
      std::find_if(rows_.begin(), rows_.end(), [id](const Row* row) { return row->front() == id; });
  return found == rows_.end() ? nullptr : *found;
}

const Row& Table::add(Row row) {
  if (schema_.has_ids()) {
    row.front() = next_id();
  }
  rows_.push_back(&written_.emplace_back(std::move(row)));
  origins_.push_back(nullptr);
  return written_.back();
}

void Table::remove(const Row& row) {
  const std::size_t position = position_of(row);
  if (origins_[position] != nullptr) {
    deleted_ids_.push_back(row.front());
  }
  rows_.erase(rows_.begin() + static_cast<std::ptrdiff_t>(position));
  origins_.erase(origins_.begin() + static_cast<std::ptrdiff_t>(position));
}

void Table::set(const Row& row, std::string_view column, const std::string& value) {
  Row& edited = written_.emplace_back(row);
  edited[schema_.index_of(column)] = value;
  rows_[position_of(row)] = &edited;
}

Strings Table::changes() const {
  Strings lines;
  for (const std::string& id : deleted_ids_) {
    lines.push_back("delete " + schema_.noun + " " + id);
  }
  const Row blank(schema_.columns.size());
  for (std::size_t position = 0; position < rows_.size(); ++position) {
    const Row& row = *rows_[position];
    const Row* origin = origins_[position];
    if (origin == &row) {
      continue;
    }
    const wf::Json cells = differing_cells(schema_, origin == nullptr ? blank : *origin, row);
    if (origin == nullptr) {
      lines.push_back("add " + schema_.noun + " " + cells.dump());
    } else if (!cells.object().empty()) {
      lines.push_back("update " + schema_.noun + " " + row.front() + " " + cells.dump());
    }
  }
  return lines;
}

std::size_t Table::position_of(const Row& row) const {
  return static_cast<std::size_t>(std::find(rows_.begin(), rows_.end(), &row) - rows_.begin());
}

std::string Table::next_id() const {
  unsigned long long highest = 0;
  for (const Row* row : rows_) {
    highest = std::max(highest, std::stoull(row->front()));
  }
  return zero_padded(std::to_string(highest + 1), id_width);
}

} // namespace workplace
