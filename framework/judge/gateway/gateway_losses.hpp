#pragma once

// Compares what went into a gateway with what came out of it. Both sides are decoded, so a
// translation between APIs, new names for tools and new ids for calls are no loss. Pure.

#include "domain/conversation.hpp"
#include "judge/gateway/gateway_record.hpp"

namespace wfcore {

/// One request on both sides of a gateway. Both must outlive it.
class Crossing {
public:
  /// `api` is the title of the API in which the gateway asked the model.
  Crossing(std::string gateway, const ModelRequest& sent, const ModelRequest& received,
           std::string_view api);

  /// The form in which the model was shown the harness's tool of this name. Null if it was not.
  const ShownTool* counterpart(const ToolName& name) const;
  /// The harness's tool of this name, or null.
  const ShownTool* original(const ToolName& name) const;

  /// `calls` are those that the model is to make, by the harness's names.
  GatewayFindings losses(std::string_view prompt, const std::vector<ToolCall>& calls) const;

private:
  using Fault = std::optional<GatewayFault>;
  using Minor = std::set<std::string>;

  GatewayFault fault(Seam seam, const FailureCode& code, const std::string& deed) const;
  Fault missing_tools(const std::vector<ToolCall>& calls, Minor& minor) const;
  Fault damaged_tool(const ShownTool& tool, const std::vector<ToolCall>& calls, Minor& minor) const;
  Fault lost_words(std::string_view prompt, Minor& minor) const;
  Fault lost_calls() const;

  std::string gateway_;
  const ModelRequest& sent_;
  const ModelRequest& received_;
  std::string_view api_;
  std::map<std::string, const ShownTool*> counterparts_; ///< By ToolName::text().
};

/// `meant` is the model's reply by the names in `request`, and `delivered` what the harness got.
GatewayFindings reply_losses(const std::string& gateway, const ModelRequest& request,
                             const ModelReply& meant, const ModelReply& delivered);

/// The signatures that the request's messages hold.
Strings signatures_in(const ModelRequest& request);

} // namespace wfcore
