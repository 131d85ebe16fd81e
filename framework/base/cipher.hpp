#pragma once

// The two ways in which a secret is stored: as a digest to compare, or encrypted to use again.

#include "base/files.hpp"

namespace wfcore {

/// "scrypt:" and 8 hexadecimal digits. It is the same on every machine, so that runs can be
/// compared, and takes 16 MiB and tens of milliseconds, so that guessing is slow.
std::string secret_digest(const std::string& name, const std::string& value);
bool is_secret_digest(std::string_view text);

/// AES-256-GCM, in hexadecimal. The key's file is made, for this user alone, if it is absent. Both
/// throw Error::broken.
std::string encrypted(std::string_view plain, const fs::path& key_file);
std::string decrypted(std::string_view hex, const fs::path& key_file);

} // namespace wfcore
