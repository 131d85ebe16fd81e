#pragma once

#include "schema.hpp"

#include <deque>

namespace workplace {

/// One episode's view of a table. The starting rows are shared and never written, so a fresh copy
/// is cheap, and what changed is known without comparing whole tables.
class Table {
public:
  /// `start` must outlive the table.
  Table(const Schema& schema, const std::vector<Row>& start);
  Table(const Table&) = delete;
  Table& operator=(const Table&) = delete;

  const Schema& schema() const { return schema_; }
  const std::vector<const Row*>& rows() const { return rows_; }
  const std::string& cell(const Row& row, std::string_view column) const {
    return row[schema_.index_of(column)];
  }
  /// Null if no row has this id.
  const Row* find(std::string_view id) const;

  /// Fills in the id, if the table has ids.
  const Row& add(Row row);
  /// These two take one of rows().
  void remove(const Row& row);
  void set(const Row& row, std::string_view column, const std::string& value);

  /// A line for each difference from the starting rows, without what the verdict leaves aside: the
  /// ids of new rows and most letter case. In no particular order.
  Strings changes() const;

private:
  std::size_t position_of(const Row& row) const;
  std::string next_id() const;

  const Schema& schema_;
  std::vector<const Row*> rows_;
  std::vector<const Row*> origins_; ///< The starting row behind each of rows_; null for a new one.
  std::deque<Row> written_;
  Strings deleted_ids_;
};

} // namespace workplace
