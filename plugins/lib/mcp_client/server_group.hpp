#pragma once

#include "server.hpp"

#include <list>

namespace mcp {

/// The servers of one episode as one set of tools. A tool keeps its name, unless another server
/// has one of the same: both are then SERVER__TOOL here, and harnesses still get them unchanged.
class ServerGroup {
public:
  /// Throws Error::broken if a server fails, or if none has a tool.
  explicit ServerGroup(std::vector<Connection> connections);

  /// With no tasks. A server that is alone and has no name goes by the one that it reports.
  wf::Catalog catalog() const;

  /// As they were last listed.
  const std::vector<wf::Tool>& tools() const { return tools_; }
  Strings tool_names() const;
  /// The name here of a tool that a server lists, or may come to list.
  std::string name_of(const std::string& server, const std::string& listed_as) const;

  /// A CallToolResult. What the server sends meanwhile goes to `client`.
  Json call(const std::string& tool, const Json& arguments, const wf::Client* client);
  /// Gives each server a moment to announce a change, and lists its tools again if it does.
  void follow_changes();
  /// Lists all tools again at once.
  void list_tools();
  /// For wf::Episode::changed_tools(): all tools, if any were listed since this was last asked.
  std::optional<std::vector<wf::Tool>> changed_tools();

private:
  void gather_tools();

  std::list<Server> servers_;
  std::vector<wf::Tool> tools_;
  /// By server and listed name. A name is kept once it is given.
  std::map<std::pair<std::string, std::string>, std::string> names_;
  bool newly_listed_ = false;
};

/// The text blocks of a CallToolResult, a line each.
std::string joined_text(const Json& result);
/// A CallToolResult as the core takes it.
wf::ToolResult tool_result(const Json& result);

} // namespace mcp
