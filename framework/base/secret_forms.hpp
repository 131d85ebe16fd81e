#pragma once

// Decides which texts would give a secret away. Ordinary values such as "1" or "true" have none,
// since masking them would damage unrelated output.

#include "base/described.hpp"

namespace wfcore {

/// A value that must stay out of all output.
struct Secret {
  std::string name{}; ///< Of its variable, header or setting.
  std::string value{};
  bool from_host = false; ///< It is the value of the host's variable `name`.
  bool declared = false;  ///< It is known to be a credential, whatever its name.

  /// What is shown in its place.
  std::string label() const { return from_host ? "${" + name + "}" : "[value of " + name + "]"; }
  /// False for a value that is only hidden because any value in `env` might be a credential.
  bool is_credential() const;
};
BOOST_DESCRIBE_STRUCT(Secret, (), (name, value, from_host, declared))

/// A text to replace.
struct SecretForm {
  std::string text{};
  std::string label{};
  bool credential = false;
  bool whole_word = false; ///< It is short, so it does not count inside a longer word.
  bool any_part = false;   ///< It looks random, so any `telling_part` bytes of it count.
};
BOOST_DESCRIBE_STRUCT(SecretForm, (), (text, label, credential, whole_word, any_part))

inline constexpr std::size_t shortest_secret = 4;
/// A text of this length is unlikely to occur by chance.
inline constexpr std::size_t distinct_length = 8;
inline constexpr std::size_t telling_part = 12;

/// Whether a word of the name is KEY, TOKEN, PASSWORD or the like.
bool names_a_credential(std::string_view name);

/// The value, the parts of it that may be printed alone, and the base64 of each.
std::vector<SecretForm> forms_of(const Secret& secret);

} // namespace wfcore
