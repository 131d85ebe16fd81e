#pragma once

#include "table.hpp"

#include <map>

namespace workplace {

/// The tables that every episode starts from. Each is read on first use, since most episodes touch
/// only one or two.
class CompanyData {
public:
  /// An empty `folder` means the built-in company.
  explicit CompanyData(std::string folder) : folder_(std::move(folder)) {}

  /// Throws Error::bad_input if the table's file is missing or broken.
  const std::vector<Row>& rows(const Schema& schema);

private:
  std::string folder_;
  std::map<const Schema*, std::vector<Row>> loaded_;
};

/// A fresh copy of the tables, for tools to work on.
class Company {
public:
  explicit Company(CompanyData& start) : start_(start) {}

  Table& table(const Schema& schema);

  /// Sorted, so two companies are equal to the verdict exactly when their changes are.
  Strings changes() const;

private:
  CompanyData& start_;
  std::map<const Schema*, Table> tables_;
};

} // namespace workplace
