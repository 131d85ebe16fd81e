#pragma once

// Keeps a model's key out of what its server says. Pure.

#include <string>

namespace wfcore {

/// For an answer. A key of under 8 characters is left, as "none" or "x" may well be the model's
/// word.
std::string without_key(std::string text, const std::string& key);

/// For an error, which may quote the key cut short: also hides any 8 of its characters in a row.
std::string without_key_parts(const std::string& text, const std::string& key);

} // namespace wfcore
