#pragma once

#include "domain/live_model.hpp"

namespace wfcore {

/// Where a run takes a gateway's upstream requests, and hands each to its episode's worker.
struct DispatcherAddress {
  int port = 0;         ///< On the loopback, for the workers.
  std::string secret{}; ///< What a worker must present there.
  std::string token{};  ///< The gateway's WF_TOKEN.
};
BOOST_DESCRIBE_STRUCT(DispatcherAddress, (), (port, secret, token))

/// The user's proxy in front of a scripted or replayed model.
struct Gateway {
  std::string name{};      ///< Its service's.
  LiveModel server{};      ///< How the harness's requests reach it.
  Strings upstream_apis{}; ///< Those that the model behind it speaks; empty for all.
  DispatcherAddress dispatcher{};
};
BOOST_DESCRIBE_STRUCT(Gateway, (), (name, server, upstream_apis, dispatcher))

} // namespace wfcore
