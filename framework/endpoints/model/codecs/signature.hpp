#pragma once

// The signatures that the scripted model puts on its reasoning. Each holds a keyed digest of what
// it signs, so checking one needs no state. Pure, but for a random salt.

#include <string>
#include <string_view>

namespace wfcore::codec {

/// Letters and digits that are also valid base64, since Google's SDKs decode and encode it again.
std::string sign_reasoning(std::string_view text);

/// Whether wfcore made this signature, and it or `text` has changed since. False for anyone else's:
/// a live model's, or one of Gemini's documented dummies.
bool is_altered_signature(std::string_view signature, std::string_view text);

} // namespace wfcore::codec
