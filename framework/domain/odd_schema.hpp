#pragma once

#include "base/json.hpp"

#include <fmt/format.h>

namespace wfcore {

/// What makes harnesses drop a tool, or all of them.
inline std::optional<std::string> oddity(const json::value& schema) {
  for (const char* key : {"anyOf", "oneOf", "allOf", "not", "$ref"}) {
    if (!field(schema, key).is_null()) {
      return fmt::format("a root {}", key);
    }
  }
  for (const auto& property : object_at(schema, "properties")) {
    if (property.value().is_bool()) {
      return fmt::format("a property '{}' that is plain {}", std::string(property.key()),
                         dump(property.value()));
    }
  }
  if (text_at(schema, "type") != "object") {
    return R"(a root whose type is not "object")";
  }
  return std::nullopt;
}

} // namespace wfcore
