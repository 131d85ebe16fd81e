#pragma once

#include "connection.hpp"

namespace mcp {

/// Gets tokens for one MCP server by OAuth's client credentials grant. It finds the authorization
/// server as MCP's specification says, once the server has asked for a token. Throws Failure.
class OauthClient {
public:
  OauthClient(ClientCredentials credentials, wfcore::Url server);

  /// Empty until the server has asked for one. A token that is about to expire is renewed.
  const std::string& token(Clock::time_point deadline);
  /// Gets a new token if the answer asks for one, and says whether it did. `challenge` is the
  /// header WWW-Authenticate.
  bool answer_challenge(int status, const std::string& challenge, Clock::time_point deadline);

  /// With a label in place of each token that it ever had.
  std::string without_tokens(std::string text) const;

private:
  struct Reply {
    int status = 0;
    Json body{};
  };

  Reply fetch(const std::string& address, StringMap headers = {}, std::string form = {}) const;
  Json first_found(const Strings& addresses) const;
  std::string find_issuer(const std::string& challenge);
  void find_token_endpoint(const std::string& issuer);
  Reply ask_for_token(StringMap form) const;
  void renew();

  ClientCredentials credentials_;
  wfcore::Url server_;
  std::string resource_;
  std::string scope_;
  std::string token_endpoint_;
  bool secret_in_form_ = false;
  std::string access_token_;
  std::string refresh_token_;
  Strings all_tokens_;
  Clock::time_point renew_at_ = Clock::time_point::max();
  Clock::time_point deadline_;
};

} // namespace mcp
