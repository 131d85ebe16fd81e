#pragma once

#include "oauth.hpp"
#include "support/http/call.hpp"

namespace mcp {

/// What both HTTP transports need for each request: a socket, the user's headers and a token.
class RemoteAccess {
public:
  explicit RemoteAccess(Remote remote);

  const wfcore::Url& url() const { return url_; }
  Remote::Protocol protocol() const { return remote_.protocol; }

  std::unique_ptr<http::Socket>
  dial(Clock::time_point deadline, http::OnInterrupt on_interrupt = http::OnInterrupt::stop) const;
  /// With the headers that every request has. Throws Failure if a token cannot be renewed.
  http::Request completed(http::Request request, Clock::time_point deadline);
  /// Whether the request is worth repeating, with a new token or at the target that a redirect
  /// names. Throws Failure if no token can be had.
  bool prepare_retry(const http::Call& answered, http::Request& request,
                     Clock::time_point deadline);

  /// The request target of a URL or a relative reference. Nothing if it is on another origin.
  std::optional<std::string> target_of(const std::string& reference) const;
  std::string without_tokens(std::string text) const;

  /// How often one request may be repeated so.
  static constexpr int max_retries = 3;

private:
  Remote remote_;
  wfcore::Url url_;
  std::optional<OauthClient> oauth_;
};

} // namespace mcp
