#pragma once

#include "common/lenient.hpp"
#include "common/text.hpp"
#include "support/text.hpp"

#include <functional>

namespace mcp {

using common::is_true;
using common::items_of;
using common::replaced;
using common::text_of;
using wf::Array;
using wf::Error;
using wf::Json;
using wf::Object;
using wf::StringMap;
using wf::Strings;

inline const Object& members_of(const Json& value) {
  static const Object none;
  return value.is_object() ? value.object() : none;
}

inline Json without_keys(const Json& value, const Strings& keys) {
  Object members = members_of(value);
  std::erase_if(members,
                [&keys](const wf::Member& member) { return wfcore::has(keys, member.key); });
  return members;
}

/// The value with `change` applied to each of its strings, keys included.
inline Json with_strings(const Json& value, const std::function<std::string(std::string)>& change) {
  if (value.is_string()) {
    return change(value.string());
  }
  if (value.is_array()) {
    Array items;
    for (const Json& item : value.array()) {
      items.push_back(with_strings(item, change));
    }
    return items;
  }
  if (value.is_object()) {
    Object members;
    for (const wf::Member& member : value.object()) {
      members.push_back({change(member.key), with_strings(member.value, change)});
    }
    return members;
  }
  return value;
}

/// The start of the text, in quotes and on one line.
inline std::string quote(const std::string& text) {
  return Json(common::shortened(text, 300)).dump();
}

} // namespace mcp
