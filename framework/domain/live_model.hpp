#pragma once

#include "base/described.hpp"

namespace wfcore {

/// A real model, as a worker needs it.
struct LiveModel {
  std::string name;  ///< The matrix's.
  std::string url;   ///< What comes before /messages, /responses, /chat/completions and /models.
  std::string model; ///< Replaces the name that the harness asks for.
  Strings apis;
  std::size_t max_turns = 0;
  std::string key{}; ///< Empty if it needs none. It reaches a worker on its standard input only.
};
BOOST_DESCRIBE_STRUCT(LiveModel, (), (name, url, model, apis, max_turns, key))

struct UrlParts {
  std::string origin; ///< "https://host:port".
  std::string path;   ///< Without a slash at the end.
};
/// Nothing unless it is http or https, without a login, query or fragment.
std::optional<UrlParts> split_url(const std::string& url);

} // namespace wfcore
