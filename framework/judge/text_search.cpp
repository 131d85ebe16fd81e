#include "judge/text_search.hpp"

#include "base/text.hpp"

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/json/stream_parser.hpp>
#include <utf8.h>

#include <charconv>
#include <cmath>

namespace wfcore {
namespace {

std::optional<char32_t> escaped_unit(std::string_view text) {
  unsigned unit = 0;
  const bool whole = text.size() >= 6 && text.starts_with("\\u") &&
                     std::from_chars(&text[2], &text[2] + 4, unit, 16).ptr == &text[2] + 4;
  return whole ? std::optional<char32_t>(unit) : std::nullopt;
}

/// Undoes JSON's escapes anywhere in a text that need not be JSON.
std::string unescaped(std::string_view text) {
  constexpr std::string_view escapes = "\"\\/bfnrt";
  constexpr std::string_view meanings = "\"\\/\b\f\n\r\t";
  std::string plain;
  while (!text.empty()) {
    const std::size_t simple =
        text.size() > 1 && text[0] == '\\' ? escapes.find(text[1]) : text.npos;
    const auto unit = escaped_unit(text);
    const auto low = unit ? escaped_unit(text.substr(6)) : std::nullopt;
    std::size_t length = 1;
    if (simple != text.npos) {
      plain += meanings[simple];
      length = 2;
    } else if (unit && low && *unit / 0x400 == 0x36 && *low / 0x400 == 0x37) {
      utf8::append(static_cast<char32_t>(0x10000 + *unit % 0x400 * 0x400 + *low % 0x400), plain);
      length = 12;
    } else if (unit && *unit / 0x800 != 0x1b) { // not half of a surrogate pair
      utf8::append(*unit, plain);
      length = 6;
    } else {
      plain += text[0];
    }
    text.remove_prefix(length);
  }
  return plain;
}

/// Tries the text as it is, and with one and two layers of escapes undone.
template <class Test>
bool in_any_layer(std::string_view wrapped, const Test& holds) {
  if (holds(wrapped)) {
    return true;
  }
  if (!contains(wrapped, "\\")) {
    return false;
  }
  const std::string once = unescaped(wrapped);
  return holds(once) || holds(unescaped(once));
}

bool is_digit_at(std::string_view text, std::size_t at) {
  return at < text.size() && text[at] >= '0' && text[at] <= '9';
}

bool is_word_at(std::string_view text, std::size_t at) {
  return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
}

/// Whether a word or a number goes on across the place before `at`.
bool splits_token(std::string_view text, std::size_t at) {
  if (at == 0 || at >= text.size()) {
    return false;
  }
  const bool is_sign = text[at - 1] == '-' && !is_word_at(text, at - 2);
  return (is_word_at(text, at - 1) && is_word_at(text, at)) ||
         (is_digit_at(text, at - 1) && text[at] == '.' && is_digit_at(text, at + 1)) ||
         (is_digit_at(text, at - 2) && text[at - 1] == '.' && is_digit_at(text, at)) ||
         (is_sign && is_digit_at(text, at));
}

bool holds_whole(std::string_view wrapped, std::string_view text) {
  for (auto at = wrapped.find(text); at != wrapped.npos; at = wrapped.find(text, at + 1)) {
    if (!splits_token(wrapped, at) && !splits_token(wrapped, at + text.size())) {
      return true;
    }
  }
  return false;
}

bool same_number(const json::value& left, const json::value& right) {
  const auto exactly = [](const json::value& number) -> long double {
    if (number.is_double()) {
      return number.get_double();
    }
    return number.is_int64() ? static_cast<long double>(number.get_int64()) : number.get_uint64();
  };
  const long double first = exactly(left);
  const long double second = exactly(right);
  // Boost.JSON's parser may be off in a fraction's last digit.
  const long double slack = left.is_double() && right.is_double() ? 1e-14L * std::abs(first) : 0;
  return std::abs(first - second) <= slack;
}

bool holds_value(const json::value& whole, const json::value& value) {
  if (same_json(whole, value)) {
    return true;
  }
  if (const json::object* members = whole.if_object()) {
    return std::ranges::any_of(
        *members, [&](const auto& member) { return holds_value(member.value(), value); });
  }
  return whole.is_array() && std::ranges::any_of(whole.get_array(), [&](const json::value& item) {
           return holds_value(item, value);
         });
}

bool embeds_value(std::string_view text, const json::value& value) {
  constexpr std::size_t most_false_starts = 64; // each may read the whole text
  json::parse_options options;
  options.max_depth = max_json_depth;
  json::stream_parser parser({}, options);
  std::size_t false_starts = 0;
  for (auto at = text.find_first_of("[{"); at != text.npos && false_starts < most_false_starts;) {
    boost::system::error_code failure;
    parser.reset();
    const std::size_t length = parser.write_some(text.data() + at, text.size() - at, failure);
    const bool parsed = !failure && parser.done();
    if (parsed && holds_value(parser.release(), value)) {
      return true;
    }
    false_starts += parsed ? 0 : 1;
    at = text.find_first_of("[{", at + (parsed ? length : 1));
  }
  return false;
}

} // namespace

bool carries_text(std::string_view wrapped, std::string_view text) {
  text = trim(text);
  return text.empty() ||
         in_any_layer(wrapped, [text](std::string_view layer) { return holds_whole(layer, text); });
}

bool carries_fragment(std::string_view wrapped, std::string_view fragment) {
  return in_any_layer(wrapped,
                      [fragment](std::string_view layer) { return contains(layer, fragment); });
}

bool carries_json(std::string_view wrapped, const json::value& value) {
  return in_any_layer(wrapped,
                      [&value](std::string_view layer) { return embeds_value(layer, value); });
}

bool same_json(const json::value& left, const json::value& right) {
  if (left.is_number() && right.is_number()) {
    return same_number(left, right);
  }
  if (left.is_array() && right.is_array()) {
    return std::ranges::equal(left.get_array(), right.get_array(), same_json);
  }
  if (left.is_object() && right.is_object()) {
    return left.get_object().size() == right.get_object().size() &&
           std::ranges::all_of(left.get_object(), [&right](const auto& member) {
             const json::value* other = right.get_object().if_contains(member.key());
             return other != nullptr && same_json(member.value(), *other);
           });
  }
  return left == right;
}

bool mentions_any(std::string_view text, std::initializer_list<std::string_view> words) {
  const std::string lower = boost::to_lower_copy(std::string(text), std::locale::classic());
  return std::ranges::any_of(words, [&](std::string_view word) { return contains(lower, word); });
}

} // namespace wfcore
