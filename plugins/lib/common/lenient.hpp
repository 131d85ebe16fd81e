#pragma once

// Readers for what another program sends, in which a value of another type counts as absent.

#include <wfcore/host.hpp>

namespace common {

inline std::string text_of(const wf::Json& value) {
  return value.is_string() ? value.string() : "";
}

inline const wf::Array& items_of(const wf::Json& value) {
  static const wf::Array none;
  return value.is_array() ? value.array() : none;
}

inline bool is_true(const wf::Json& value) {
  return value.is_bool() && value.boolean();
}

inline bool is_number(const wf::Json& value, std::int64_t number) {
  return value.is_integer() && value.integer() == number;
}

/// Null if it is not JSON.
inline wf::Json json_or_null(std::string_view text) {
  try {
    return wf::parse_json(text);
  } catch (const wf::Error&) {
    return {};
  }
}

} // namespace common
