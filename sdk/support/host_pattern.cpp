#include "support/host_pattern.hpp"

#include "support/text.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <array>
#include <charconv>

namespace wfcore {
namespace {

struct AddressRange {
  int family = 0;
  std::array<unsigned char, 16> bytes{};
  unsigned prefix = 0;

  bool bit(unsigned index) const { return (bytes.at(index / 8) >> (7 - index % 8) & 1U) != 0; }
};

std::optional<AddressRange> address_range(const std::string& text) {
  const std::size_t slash = text.find('/');
  AddressRange range{.family = contains(text, ":") ? AF_INET6 : AF_INET};
  const unsigned bits = range.family == AF_INET ? 32 : 128;
  range.prefix = bits;
  if (::inet_pton(range.family, text.substr(0, slash).c_str(), range.bytes.data()) != 1) {
    return std::nullopt;
  }
  if (slash != text.npos) {
    const char* end = text.data() + text.size();
    const auto parsed = std::from_chars(text.data() + slash + 1, end, range.prefix);
    if (parsed.ec != std::errc() || parsed.ptr != end || range.prefix > bits) {
      return std::nullopt;
    }
  }
  for (unsigned index = range.prefix; index < bits; ++index) {
    if (range.bit(index)) {
      return std::nullopt;
    }
  }
  return range;
}

bool is_host_name(std::string_view name) {
  constexpr std::size_t longest = 253;
  return !name.empty() && name.size() <= longest && !name.starts_with('.') &&
         !name.ends_with('.') && !contains(name, "..") &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.") == name.npos;
}

} // namespace

std::optional<std::string> host_pattern(std::string_view text) {
  if (text.ends_with('.')) {
    text.remove_suffix(1);
  }
  std::string pattern = lower_case(text);
  const bool valid =
      !contains(pattern, std::string_view("\0", 1)) &&
      (names_addresses(pattern) ||
       is_host_name(std::string_view(pattern).substr(text.starts_with("*.") ? 2 : 0)));
  return valid ? std::optional(std::move(pattern)) : std::nullopt;
}

bool names_addresses(const std::string& pattern) {
  return pattern == "*" || address_range(pattern);
}

bool covers(const std::string& pattern, const std::string& other) {
  if (pattern == "*" || pattern == other) {
    return true;
  }
  const auto inner = address_range(other);
  if (pattern.starts_with("*.")) {
    return !inner && other.ends_with(pattern.substr(1));
  }
  const auto outer = address_range(pattern);
  if (!outer || !inner || outer->family != inner->family || outer->prefix > inner->prefix) {
    return false;
  }
  for (unsigned index = 0; index < outer->prefix; ++index) {
    if (outer->bit(index) != inner->bit(index)) {
      return false;
    }
  }
  return true;
}

bool any_covers(const std::vector<std::string>& patterns, const std::string& other) {
  return std::ranges::any_of(patterns,
                             [&](const std::string& pattern) { return covers(pattern, other); });
}

std::vector<std::string> allowed_by_both(const std::vector<std::string>& left,
                                         const std::vector<std::string>& right) {
  // Two entries are either apart or one within the other.
  std::vector<std::string> both;
  for (const auto& [entries, others] : {std::pair{&left, &right}, {&right, &left}}) {
    for (const std::string& entry : *entries) {
      if (any_covers(*others, entry) && !has(both, entry)) {
        both.push_back(entry);
      }
    }
  }
  return both;
}

} // namespace wfcore
