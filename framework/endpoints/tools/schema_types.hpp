#pragma once

#include "base/json.hpp"

namespace wfcore {

/// The types that a JSON Schema names, in its anyOf and oneOf branches too.
inline Strings types_of(const json::value& schema) {
  Strings types = strings_at(schema, "type");
  if (const std::string type = text_at(schema, "type"); !type.empty()) {
    types.push_back(type);
  }
  for (const char* key : {"anyOf", "oneOf"}) {
    for (const json::value& branch : array_at(schema, key)) {
      const Strings more = types_of(branch);
      types.insert(types.end(), more.begin(), more.end());
    }
  }
  return types;
}

} // namespace wfcore
