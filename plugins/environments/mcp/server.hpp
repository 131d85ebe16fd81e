#pragma once

#include "session.hpp"

#include <utility>

namespace mcp {

/// Where the stateless revision names the server, in each result's `_meta`.
inline constexpr const char* server_info_key = "io.modelcontextprotocol/serverInfo";

/// The user's server as a set of tools. Whatever goes in or comes out has `{scratch}` for the
/// scratch folder, and no secret comes out.
class Server {
public:
  /// Starts a session and lists the tools. `files` are as for Session.
  Server(Settings settings, const StringMap& files);

  std::string name() const;
  std::string instructions() const;
  bool tools_may_change() const { return session_.tools_may_change(); }

  /// As they were last listed.
  const std::vector<wf::Tool>& tools() const { return tools_; }
  Strings tool_names() const;
  /// Lists the tools again if the server announces a change within `patience`, and says if it did.
  bool follow_change(milliseconds patience = 20ms);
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
