#pragma once

// How a gateway can fail other than by a loss, and what its record means for the verdict. Pure.

#include "domain/conversation.hpp"
#include "judge/gateway/gateway_record.hpp"

namespace wfcore {

/// Words the faults of the gateway with this name.
struct GatewayFaults {
  std::string name;

  GatewayFault unreachable(const std::string& url, const std::string& cause) const;
  /// `status` is 200 for an error inside an answer.
  GatewayFault refused(int status, const std::string& message, bool asked_model) const;
  /// `how` follows the gateway's name.
  GatewayFault broke(const std::string& how) const;
  GatewayFault bypassed(const std::string& answer) const;
  GatewayFault stale(const std::string& answer) const;
  GatewayFault wrong_api(std::string_view api, const Strings& spoken) const;
  GatewayFault invalid_request(std::string_view api, const RuleBreach& breach) const;
  GatewayFault hid_error(int status, const std::string& answer) const;
  GatewayFault lost_signature(bool on_the_way_back) const;
  /// The harness failed with `reason`, and then passed without the gateway.
  Problem breaks_harness(const std::string& reason) const;
};

/// The gateway's fault, if it had one. It comes before the other seams' checks, since it cuts the
/// harness's conversation short.
std::optional<GatewayFault> check_gateway(const GatewayRecord& record, Milliseconds timeout);
Strings gateway_warnings(const GatewayRecord& record);
/// Whether only the gateway's own log can say what lies behind a failure with this code.
bool is_told_by_log(std::string_view code);

} // namespace wfcore
