#pragma once

#include "common/source.hpp"
#include "mcp_client/values.hpp"

namespace mcp {

/// JSON with comments and trailing commas, as editors write it.
class JsoncFile {
public:
  /// Throws Error::bad_input with "FILE:LINE: cause".
  explicit JsoncFile(const std::string& path);

  const Json& root() const { return root_; }
  /// An error at the line of the last of these nested keys that the file has.
  Error error(const Strings& keys, const std::string& cause) const;

private:
  common::Source source_; ///< With spaces in place of the comments.
  Json root_;
};

/// The variables of a .env file. Throws Error::bad_input.
StringMap read_env_file(const std::string& path);

} // namespace mcp
