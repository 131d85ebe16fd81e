#include "server_group.hpp"

#include <set>
#include <thread>
#include <utility>

namespace mcp {
namespace {

/// Harnesses build tool names from it: "mcp-servers/everything" becomes "everything".
std::string usable_name(const std::string& reported) {
  std::string name = reported.substr(reported.rfind('/') + 1);
  std::ranges::replace_if(
      name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  return name.empty() ? "server" : name;
}

} // namespace

ServerGroup::ServerGroup(std::vector<Connection> connections) {
  for (Connection& connection : connections) {
    servers_.emplace_back(std::move(connection));
  }
  gather_tools();
  if (tools_.empty() && !servers_.empty()) {
    servers_.front().fail_for_lack_of_tools();
  }
}

void ServerGroup::gather_tools() {
  bool listed = false;
  std::map<std::string, int> uses;
  for (Server& server : servers_) {
    listed = server.take_new_listing() || listed;
    for (const wf::Tool& tool : server.tools()) {
      ++uses[tool.name];
    }
  }
  if (!listed) {
    return;
  }
  std::set<std::string> taken;
  for (const auto& [origin, name] : names_) {
    taken.insert(name);
  }
  tools_.clear();
  for (const Server& server : servers_) {
    for (wf::Tool tool : server.tools()) {
      std::string& name = names_[{server.name(), tool.name}];
      if (name.empty()) {
        name = uses[tool.name] > 1 ? server.name() + "__" + tool.name : tool.name;
        while (!taken.insert(name).second) {
          name.insert(0, server.name() + "__");
        }
      }
      tool.server = servers_.size() > 1 ? server.name() : "";
      tool.listed_as = name == tool.name ? "" : tool.name;
      tool.name = name;
      tools_.push_back(std::move(tool));
    }
  }
  newly_listed_ = true;
}

wf::Catalog ServerGroup::catalog() const {
  wf::Catalog catalog{.server = "mcp", .tools = tools_};
  Strings instructions;
  for (const Server& server : servers_) {
    catalog.may_change = catalog.may_change || server.tools_may_change();
    if (server.tools().empty()) { // Harnesses are not given it.
      continue;
    }
    if (!server.instructions().empty()) {
      instructions.push_back(server.instructions());
    }
    if (servers_.size() == 1) {
      catalog.server = server.name().empty() ? usable_name(server.reported_name()) : server.name();
    } else {
      catalog.servers.push_back({server.name(), server.instructions(), server.tools_may_change()});
    }
  }
  catalog.instructions = wfcore::join(instructions, "\n\n");
  return catalog;
}

Strings ServerGroup::tool_names() const {
  Strings names;
  for (const wf::Tool& tool : tools_) {
    names.push_back(tool.name);
  }
  return names;
}

std::string ServerGroup::name_of(const std::string& server, const std::string& listed_as) const {
  if (const auto found = names_.find({server, listed_as}); found != names_.end()) {
    return found->second;
  }
  const bool shared = std::ranges::any_of(
      names_, [&](const auto& entry) { return entry.first.second == listed_as; });
  return shared && servers_.size() > 1 ? server + "__" + listed_as : listed_as;
}

Json ServerGroup::call(const std::string& tool, const Json& arguments, const wf::Client* client) {
  const auto entry = std::ranges::find(names_, tool, &decltype(names_)::value_type::second);
  const bool known = entry != names_.end();
  if (!known && servers_.size() != 1) {
    return failed_call("Unknown tool: " + tool);
  }
  Server& server =
      known ? *std::ranges::find(servers_, entry->first.first, &Server::name) : servers_.front();
  Json result = server.call(known ? entry->first.second : tool, arguments, client);
  server.follow_change();
  gather_tools();
  return result;
}

void ServerGroup::follow_changes() {
  std::this_thread::sleep_for(1ms); // No server may be one that waits.
  for (Server& server : servers_) {
    server.follow_change();
  }
  gather_tools();
}

void ServerGroup::list_tools() {
  for (Server& server : servers_) {
    server.list_tools();
  }
  gather_tools();
}

std::optional<std::vector<wf::Tool>> ServerGroup::changed_tools() {
  return std::exchange(newly_listed_, false) ? std::optional(tools_) : std::nullopt;
}

std::string joined_text(const Json& result) {
  std::string text;
  for (const Json& block : items_of(result["content"])) {
    if (text_of(block["type"]) == "text") {
      text += (text.empty() ? "" : "\n") + text_of(block["text"]);
    }
  }
  return text;
}

wf::ToolResult tool_result(const Json& result) {
  const Array& blocks = items_of(result["content"]);
  const bool is_plain_text =
      blocks.size() == 1 && text_of(blocks[0]["type"]) == "text" && blocks[0].object().size() == 2;
  return {.text = joined_text(result),
          .is_error = is_true(result["isError"]),
          .content = is_plain_text ? Array() : blocks,
          .structured = result["structuredContent"],
          .meta = without_keys(result["_meta"], {server_info_key}),
          .exact_content = !is_plain_text};
}

} // namespace mcp
