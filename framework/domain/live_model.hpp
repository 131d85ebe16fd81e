#pragma once

#include "base/json.hpp"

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

json::object to_json(const LiveModel& model);
LiveModel live_model_from_json(const json::value& stored);

struct UrlParts {
  std::string origin; ///< "https://host:port".
  std::string path;   ///< Without a slash at the end.
};
/// Nothing unless it is http or https, without a login, query or fragment.
std::optional<UrlParts> split_url(const std::string& url);

} // namespace wfcore
