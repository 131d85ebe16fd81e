#pragma once

// The rules between the keys of one table. The reader and the JSON Schema both come from them.

#include "matrix/document.hpp"

namespace wfcore {

/// Throws Error::bad_input for the first rule that `table` breaks. `section` is a table_schema()
/// name, and `title` the table's header.
void check_key_rules(const Node& table, std::string_view section, std::string_view title);

/// The same rules as JSON Schemas, all of which a table must fit.
json::array key_rule_schemas(std::string_view section);

} // namespace wfcore
