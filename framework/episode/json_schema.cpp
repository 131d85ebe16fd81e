// breaks_schema has a file of its own because valijson is slow to compile.

#include "episode/arguments.hpp"

#include <valijson/adapters/boost_json_adapter.hpp>
#include <valijson/schema.hpp>
#include <valijson/schema_parser.hpp>
#include <valijson/validator.hpp>

namespace wfcore {

bool breaks_schema(const json::value& arguments, const json::value& schema) {
  try {
    valijson::Schema parsed;
    valijson::SchemaParser().populateSchema(valijson::adapters::BoostJsonAdapter(schema), parsed);
    return !valijson::Validator().validate(parsed, valijson::adapters::BoostJsonAdapter(arguments),
                                           nullptr);
  } catch (const std::exception&) {
    return false;
  }
}

} // namespace wfcore
