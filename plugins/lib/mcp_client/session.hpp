#pragma once

#include "json_rpc/client.hpp"
#include "remote_access.hpp"
#include "transport.hpp"

#include <wfcore/environment.hpp>

namespace mcp {

/// An MCP session with one server. A server that misbehaves is Error::broken, then and in every
/// later request.
class Session {
public:
  explicit Session(Connection connection);

  const std::string& name() const { return connection_.name; }
  /// The server's answer to `initialize` or `server/discover`.
  const Json& introduction() const { return introduction_; }
  bool is_stateless() const { return transport_->revision == stateless_revision; }
  bool is_http() const { return access_.has_value(); }
  bool tools_may_change() const;

  /// What the server sends meanwhile goes to `client`, if there is one. An expired session is
  /// replaced, and the request repeated.
  json_rpc::Outcome request(const std::string& method, const Json& params,
                            const wf::Client* client = nullptr, const StringMap& headers = {});
  /// Passes on one request or notification of the server's, given as {method, params}.
  json_rpc::Outcome relay(const Json& message, const wf::Client* client) const;

  /// Whether the tools may have changed since the last time that this was true. Waits at most
  /// `patience` for the server to say so. A failure meanwhile is kept for the next request.
  bool take_tool_change(milliseconds patience);

  /// With the real scratch folder in place of `{scratch}`.
  Json for_server(const Json& value) const;
  /// With `{scratch}` in place of the real folder, and without secrets.
  Json for_agent(const Json& value) const;

  [[noreturn]] void fail(const std::string& method, const Failure& failure);

private:
  void open(std::unique_ptr<Transport> transport);
  void open_remote(RemoteAccess& access);
  void initialize();
  Json with_request_meta(Json params) const;
  json_rpc::Outcome exchange(const std::string& method, const Json& params,
                             const StringMap& headers = {});
  void receive_one();
  Error described(const std::string& when, const Failure& failure) const;

  Connection connection_;
  std::optional<RemoteAccess> access_;
  std::unique_ptr<Transport> transport_;
  json_rpc::Client rpc_;
  StringMap next_headers_;             ///< For the next message that is sent.
  const wf::Client* client_ = nullptr; ///< Of the call under way.
  std::int64_t calls_ = 0;
  Json introduction_;
  bool tools_changed_ = false;
  std::optional<Error> failure_;
};

} // namespace mcp
