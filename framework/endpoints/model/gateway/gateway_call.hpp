#pragma once

// One of the harness's requests to the gateway, and the gateway's answer to the harness.

#include "domain/gateway.hpp"
#include "endpoints/model/codecs/reply_reader.hpp"
#include "support/http/call.hpp"

#include <httplib.h>

namespace wfcore {

/// The request with its own body and headers, but for the model's name and the key.
http::Request gateway_request(const Gateway& gateway, const ModelApi& api,
                              const ModelRequest& decoded, const httplib::Request& original);

/// Adds `mark` to the first text of a message that holds `key`. False if there is none.
bool add_mark(http::Request& request, std::string_view key, const std::string& mark);

/// All that the gateway sent, without the key.
struct GatewayAnswer {
  int status = 0; ///< Zero if no answer began.
  StringMap headers{};
  bool streams = false;
  Strings pieces{}; ///< A stream's events, or else the body.
  Reading reading{};
  std::optional<http::Failure> cut{}; ///< Why the connection failed, if it did.

  /// Whether it is a whole reply, and no error.
  bool is_reply() const { return status == 200 && reading.whole && reading.error.is_null(); }
  std::string body() const;
  /// What its error says.
  std::string complaint() const;
};

/// Asks once, since asking again is the harness's own business. The scripted model takes no time,
/// so the answer is read whole.
GatewayAnswer ask_gateway(const Gateway& gateway, const ModelApi& api, const http::Request& request,
                          std::function<bool()> cancelled);

/// Gives the harness the answer as it came.
void deliver(const GatewayAnswer& answer, const ModelRequest& request, httplib::Response& response);

} // namespace wfcore
