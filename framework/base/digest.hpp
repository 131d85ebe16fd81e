#pragma once

#include <string>
#include <string_view>

namespace wfcore {

/// 64 lower-case hexadecimal digits.
std::string sha256_hex(std::string_view bytes);

/// Takes the same time wherever the two differ.
bool same_secret(std::string_view given, std::string_view expected);

/// Empty if `text` is not base64.
std::string from_base64(std::string_view text);

} // namespace wfcore
