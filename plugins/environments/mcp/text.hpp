#pragma once

#include <wfcore/host.hpp>

#include <functional>

namespace mcp {

using wf::Array;
using wf::Error;
using wf::Json;
using wf::Object;
using wf::StringMap;
using wf::Strings;

inline std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = 0; !from.empty() && (at = text.find(from, at)) != std::string::npos;
       at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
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

/// Lenient readers for what a server sends: another type reads as empty.
inline std::string text_of(const Json& value) {
  return value.is_string() ? value.string() : "";
}
inline Array items_of(const Json& value) {
  return value.is_array() ? value.array() : Array{};
}
inline bool is_true(const Json& value) {
  return value.is_bool() && value.boolean();
}

/// The start of the text, in quotes and on one line.
inline std::string quote(const std::string& text) {
  constexpr std::size_t longest = 300;
  return Json(text.size() > longest ? text.substr(0, longest) + "..." : text).dump();
}

} // namespace mcp
