#pragma once

// The entries of an allow-list: "*", a name, "*.example.org", an address or a CIDR range.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wfcore {

/// In lower case and without a final dot. Nothing if it is no entry, such as a URL or "host:80".
std::optional<std::string> host_pattern(std::string_view text);

/// Whether the entry is "*", an address or a range.
bool names_addresses(const std::string& pattern);

/// Whether `pattern` allows all that `other` does, which is an entry too. "*.a.org" covers
/// "b.a.org" and "c.b.a.org", but not "a.org".
bool covers(const std::string& pattern, const std::string& other);
bool any_covers(const std::vector<std::string>& patterns, const std::string& other);

/// What both lists allow.
std::vector<std::string> allowed_by_both(const std::vector<std::string>& left,
                                         const std::vector<std::string>& right);

} // namespace wfcore
