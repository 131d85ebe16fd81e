#pragma once

#include "base/described.hpp"

namespace wfcore {

/// A real model, as a worker needs it.
struct LiveModel {
  std::string name;  ///< The matrix's.
  std::string url;   ///< The base URL. Each API's route goes between its path and its query.
  std::string model; ///< Replaces the name that the harness asks for.
  Strings apis;
  std::size_t max_turns = 0;
  std::string key{}; ///< Empty if it needs none. It reaches a worker on its standard input only.
  std::string key_header{};  ///< Empty for the API's usual one.
  bool hosted_tools = false; ///< Whether the API's own tools, such as web search, are passed on.
};
BOOST_DESCRIBE_STRUCT(LiveModel, (),
                      (name, url, model, apis, max_turns, key, key_header, hosted_tools))

} // namespace wfcore
