#pragma once

// The settings that hold secrets: filling in ${NAME} from the host, and telling base/masking.hpp.

#include "base/json.hpp"

namespace wfcore {

/// `schema` is a plugin's settings, or empty if the plugin is not known.
bool is_secret_setting(std::string_view key, const json::value& value, const json::object& schema);

/// Makes the secrets that `settings` hold or name known to the masking.
void note_secrets(const json::object& settings, const json::object& schema = {});

/// With each ${NAME} filled in, in the secret settings, the command line and the URL. Throws
/// Error::broken if a variable is unset or empty.
json::object with_host_variables(json::object settings, const json::object& schema = {});

/// Whether all of `text` is one ${NAME}.
bool is_variable_reference(std::string_view text);

/// Removes live models' keys from this process's environment, so that nothing it starts inherits
/// one or finds it in /proc. Returns all that were removed so far. The first call must come before
/// any thread starts.
StringMap withdraw_keys(const Strings& variables);

/// Masks the host's variables that are named like credentials, for programs that inherit them all.
void note_host_credentials();

} // namespace wfcore
