#pragma once

// Google's own Schema type, in which a Gemini tool's `parameters` are written. Pure.

#include "base/json.hpp"

namespace wfcore::codec {

/// "any_of" becomes "anyOf". The API takes both spellings.
std::string camel_case(std::string_view name);
/// "string" for "STRING" or "string". Empty if it is none of Google's type names.
std::string json_schema_type(std::string_view name);
/// The JSON Schema that admits the same values.
json::value to_json_schema(const json::value& schema);

} // namespace wfcore::codec
