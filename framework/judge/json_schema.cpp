// These have a file of their own because valijson is slow to compile.

#include "judge/arguments.hpp"

#include <valijson/adapters/boost_json_adapter.hpp>
#include <valijson/schema.hpp>
#include <valijson/schema_parser.hpp>
#include <valijson/validator.hpp>

namespace wfcore {

std::optional<std::string> schema_problem(const json::value& schema) {
  if (text_at(schema, "type") != "object") {
    return R"(its root must have "type": "object")";
  }
  for (const std::string& name : strings_at(schema, "required")) {
    if (!object_at(schema, "properties").contains(name)) {
      return "it requires '" + name + "', which is not among its properties";
    }
  }
  try {
    valijson::Schema parsed;
    valijson::SchemaParser().populateSchema(valijson::adapters::BoostJsonAdapter(schema), parsed);
    return std::nullopt;
  } catch (const std::exception& error) {
    return error.what();
  }
}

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
