#pragma once

// Readers for what an agent sends, in which a value of another type counts as absent.

#include <wfcore/host.hpp>

namespace protocol {

using wf::Array;
using wf::Error;
using wf::Json;
using wf::Object;

inline std::string text_of(const Json& value) {
  return value.is_string() ? value.string() : "";
}

inline const Array& items_of(const Json& value) {
  static const Array none;
  return value.is_array() ? value.array() : none;
}

inline bool is_true(const Json& value) {
  return value.is_bool() && value.boolean();
}

inline bool is_number(const Json& value, std::int64_t number) {
  return value.is_integer() && value.integer() == number;
}

/// Null if it is not JSON.
inline Json json_or_null(std::string_view text) {
  try {
    return wf::parse_json(text);
  } catch (const Error&) {
    return {};
  }
}

} // namespace protocol
