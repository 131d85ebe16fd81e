#include "endpoints/model/codecs/gemini_schema.hpp"

#include "base/text.hpp"

#include <boost/algorithm/string/case_conv.hpp>

#include <cctype>

namespace wfcore::codec {
namespace {

json::value converted_keyword(const std::string& keyword, json::value value) {
  if (keyword == "items") {
    return to_json_schema(value);
  }
  if ((keyword == "properties" || keyword == "defs") && value.is_object()) {
    for (auto& property : value.get_object()) {
      property.value() = to_json_schema(property.value());
    }
  } else if (keyword == "anyOf" && value.is_array()) {
    std::ranges::transform(value.get_array(), value.get_array().begin(), to_json_schema);
  } else if (keyword == "type" && value.is_string()) {
    value = boost::to_lower_copy(std::string(value.get_string()));
  } else if ((keyword.starts_with("min") || keyword.starts_with("max")) && value.is_string()) {
    // Protocol Buffers write a 64-bit number as a string.
    return try_parse_json(value.get_string()).value_or(value);
  }
  return value;
}

} // namespace

std::string camel_case(std::string_view name) {
  std::string camel;
  bool capital = false;
  for (const char letter : name) {
    if (letter != '_') {
      camel +=
          capital ? static_cast<char>(std::toupper(static_cast<unsigned char>(letter))) : letter;
    }
    capital = letter == '_';
  }
  return camel;
}

std::string json_schema_type(std::string_view name) {
  const std::string lower = boost::to_lower_copy(std::string(name));
  return has({"string", "number", "integer", "boolean", "array", "object", "null"}, lower) ? lower
                                                                                           : "";
}

json::value to_json_schema(const json::value& schema) {
  if (!schema.is_object()) {
    return schema;
  }
  json::object converted;
  for (const auto& [key, value] : schema.get_object()) {
    const std::string keyword = camel_case(key);
    converted[keyword == "ref" ? "$ref" : keyword] = converted_keyword(keyword, value);
  }
  if (const std::string type = text_at(converted, "type");
      flag_at(schema, "nullable") && !type.empty()) {
    converted["type"] = json::array{type, "null"};
    converted.erase("nullable");
  }
  return converted;
}

} // namespace wfcore::codec
