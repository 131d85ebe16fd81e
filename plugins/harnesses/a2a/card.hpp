#pragma once

#include "common/lenient.hpp"

namespace a2a {

using wf::Array;
using wf::Error;
using wf::Json;
using wf::Object;

/// One way to reach an agent.
struct Interface {
  std::string url;
  std::string binding; ///< Such as "JSONRPC".
  std::string version; ///< Major and minor.
  std::string tenant{};

  bool is_old() const { return version == "0.3"; }
  bool is_rest() const { return binding == "HTTP+JSON"; }
  bool is_supported() const {
    return version == "1.0" ? is_rest() || is_rpc() : is_old() && is_rpc();
  }

private:
  bool is_rpc() const { return binding == "JSONRPC"; }
};

/// In the agent's order of preference, from a card of either version.
std::vector<Interface> interfaces_of(const Json& card);

/// The URIs of the extensions that every client must turn on.
wf::Strings required_extensions(const Json& card);

/// The required fields that the card lacks, such as "skills[0].tags".
wf::Strings missing_fields(const Json& card);

} // namespace a2a
