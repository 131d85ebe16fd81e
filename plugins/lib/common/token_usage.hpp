#pragma once

// A harness's own count of its tokens, as its record.

#include "common/lenient.hpp"

#include <wfcore/harness.hpp>

namespace common {

/// The last event of this type that the harness printed, or null.
inline wf::Json last_event(const wf::Finished& exit, std::string_view type) {
  wf::Json last;
  for (wf::Json& event : wf::json_lines(exit.out)) {
    if (text_of(event["type"]) == type) {
      last = std::move(event);
    }
  }
  return last;
}

/// Those of the members that are whole numbers.
inline std::int64_t sum_of(const wf::Json& usage, std::initializer_list<const char*> keys) {
  std::int64_t sum = 0;
  for (const char* key : keys) {
    sum += usage[key].is_integer() ? usage[key].integer() : 0;
  }
  return sum;
}

/// Null without any input, as from a release that prints no counts or names them otherwise.
inline wf::Json token_record(std::int64_t input, std::int64_t output) {
  if (input == 0) {
    return {};
  }
  return wf::Object{{"tokens", wf::Object{{"input", input}, {"output", output}}}};
}

} // namespace common
