#pragma once

#include "mcp_client/values.hpp"

#include <optional>

namespace mcp {

/// The variables of a `config` file, in the syntax of any of its clients, and the secrets that it
/// holds.
class ConfigVariables {
public:
  /// `declared` is the file's `inputs`, and `given` the matrix's.
  ConfigVariables(std::string workspace, Json declared, StringMap given)
      : workspace_(std::move(workspace)), declared_(std::move(declared)), given_(std::move(given)) {
  }

  /// A ${NAME} that `own` has and the host lacks is left for the server to fill in. Throws
  /// Error::broken for one without a value.
  std::string filled(std::string_view text, const StringMap& own = {});

  void note_secret(const std::string& name, const std::string& value, const char* kind = "value");
  /// Notes the words that look like a key, a password or an address that may hold one.
  void note_secret_arguments(const Strings& words);
  const Array& secrets() const { return secrets_; }

private:
  std::optional<std::string> value_of(const std::string& reference, const StringMap& own);
  std::string from_host(const std::string& name);
  std::string input(const std::string& id);

  std::string workspace_;
  Json declared_;
  StringMap given_;
  Array secrets_;
};

} // namespace mcp
