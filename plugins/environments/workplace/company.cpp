#include "company.hpp"

#include "input/table_file.hpp"

namespace workplace {

const std::vector<Row>& CompanyData::rows(const Schema& schema) {
  auto found = loaded_.find(&schema);
  if (found == loaded_.end()) {
    found = loaded_.emplace(&schema, read_table(folder_, schema)).first;
  }
  return found->second;
}

Table& Company::table(const Schema& schema) {
  return tables_.try_emplace(&schema, schema, start_.rows(schema)).first->second;
}

Strings Company::changes() const {
  Strings lines;
  for (const auto& [schema, table] : tables_) {
    const Strings more = table.changes();
    lines.insert(lines.end(), more.begin(), more.end());
  }
  std::sort(lines.begin(), lines.end());
  return lines;
}

} // namespace workplace
