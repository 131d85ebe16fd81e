#pragma once

// Real harnesses wrap, escape and reformat what they pass on. These find the original in it.

#include "base/json.hpp"

namespace wfcore {

/// Whether `wrapped` holds `text`, raw or JSON-escaped, and not as a part of a longer word or
/// number. White space around `text` may be lost.
bool carries_text(std::string_view wrapped, std::string_view text);

/// The same for a piece of a text, which may begin or end inside a word.
bool carries_fragment(std::string_view wrapped, std::string_view fragment);

/// Whether JSON somewhere in `wrapped` holds `value`, whatever its spacing and order of keys.
bool carries_json(std::string_view wrapped, const json::value& value);

/// Equal, with 1.0 the same as 1. Whole numbers are compared exactly.
bool same_json(const json::value& left, const json::value& right);

/// Whether `text` holds one of these lower-case words, in any case.
bool mentions_any(std::string_view text, std::initializer_list<std::string_view> words);

} // namespace wfcore
