#pragma once

// The secrets that this process knows, and the one filter that takes them out of its output. A
// worker starts with those of its parent. Any thread may call these functions.

#include "base/files.hpp"
#include "base/secret_forms.hpp"

namespace wfcore {

void add_secret(const Secret& secret);

/// Stops masking the known values that occur in `text`, which output has to show: names and ids.
/// With `even_credentials` false, this holds only for values that are not credentials.
void keep_readable(std::string_view text, bool even_credentials);

struct KnownSecrets {
  std::vector<Secret> secrets{};
  std::vector<SecretForm> forms{};
};
BOOST_DESCRIBE_STRUCT(KnownSecrets, (), (secrets, forms))

bool any_secret_known();
KnownSecrets known_secrets();
/// Replaces all that this process knows.
void set_known_secrets(KnownSecrets known);

/// With a label in place of each secret, also where it is escaped for JSON, a URL or a shell, in
/// base64, or cut short.
std::string masked(std::string_view text);

/// For text that the agent gets, where a needless label could make a task fail: only credentials of
/// `distinct_length` or more are replaced.
std::string without_credentials(std::string_view text);

/// Masks the strings, and in a table of variables or headers the values of any length.
json::value masked_json(json::value value);

/// For a whole file or a line of output. If it is JSON, it stays valid JSON of the same shape.
std::string masked_document(std::string_view text);

/// write_file() for what a user may share.
void write_masked_file(const fs::path& path, std::string_view content);

/// Whether a setting or JSON member of this name holds a table of secrets.
bool is_secret_table(std::string_view name);

} // namespace wfcore
