#include "endpoints/model/codecs/signature.hpp"

#include "base/digest.hpp"
#include "base/random.hpp"

#include <fmt/format.h>

namespace wfcore::codec {
namespace {

/// It stands at both ends, so a signature that is damaged at one of them is still recognized.
constexpr std::string_view signature_mark = "wfcoreSG";
constexpr std::size_t salt_length = 16;

std::string signature_with_salt(std::string_view salt, std::string_view text) {
  const std::string digest = sha256_hex(fmt::format("{}{}{}", signature_mark, salt, text));
  return fmt::format("{0}{1}{2}{0}", signature_mark, salt, digest);
}

} // namespace

std::string sign_reasoning(std::string_view text) {
  return signature_with_salt(random_hex(salt_length), text);
}

bool is_altered_signature(std::string_view signature, std::string_view text) {
  if (!signature.starts_with(signature_mark)) {
    return signature.ends_with(signature_mark);
  }
  const std::string_view salt = signature.substr(signature_mark.size(), salt_length);
  return signature != signature_with_salt(salt, text);
}

} // namespace wfcore::codec
