#pragma once

#include "session.hpp"

#include <utility>

namespace mcp {

/// Where the stateless revision names the server, in each result's `_meta`.
inline constexpr const char* server_info_key = "io.modelcontextprotocol/serverInfo";

/// A CallToolResult that is an error.
Json failed_call(const std::string& text);

/// One server as a set of tools. Whatever goes in or comes out has `{scratch}` for the
/// scratch folder, and no secret comes out.
class Server {
public:
  /// Starts a session and lists the tools.
  explicit Server(Connection connection);

  /// The connection's, and the one that the server gives itself.
  const std::string& name() const { return session_.name(); }
  std::string reported_name() const;
  std::string instructions() const;
  bool tools_may_change() const { return session_.tools_may_change(); }

  /// As they were last listed.
  const std::vector<wf::Tool>& tools() const { return tools_; }
  [[noreturn]] void fail_for_lack_of_tools();
  /// Lists the tools again if the server announces a change within a moment.
  void follow_change();
  /// Lists the tools again at once.
  void list_tools();
  /// Whether the tools were listed since this was last asked.
  bool take_new_listing() { return std::exchange(newly_listed_, false); }

  /// A CallToolResult. What the server sends meanwhile goes to `client`.
  Json call(const std::string& tool, const Json& arguments, const wf::Client* client);

private:
  Array listed_on_every_page();
  json_rpc::Outcome send_call(const Json& params, const wf::Client* client);

  Session session_;
  std::vector<wf::Tool> tools_;
  bool newly_listed_ = false;
};

} // namespace mcp
