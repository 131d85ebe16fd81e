#include "mcp.hpp"

#include <algorithm>

namespace agent {

McpClient::McpClient(const std::string& url, const std::string& token) : endpoint_(url, token) {
  const json::object reply =
      request("initialize", {{"protocolVersion", "2025-11-25"},
                             {"capabilities", json::object()},
                             {"clientInfo", {{"name", "wfcore-reference"}, {"version", "1"}}}});
  endpoint_.set_header("MCP-Protocol-Version",
                       std::string(reply.at("result").at("protocolVersion").as_string()));
  endpoint_.post({{"jsonrpc", "2.0"}, {"method", "notifications/initialized"}});
}

json::object McpClient::request(const char* method, json::object params) {
  json::value reply = endpoint_.post(
      {{"jsonrpc", "2.0"}, {"id", ++last_id_}, {"method", method}, {"params", std::move(params)}});
  return std::move(reply.as_object());
}

json::array McpClient::list_tools() {
  json::array tools;
  for (json::object params;;) {
    json::object page = std::move(request("tools/list", params).at("result").as_object());
    std::ranges::move(page.at("tools").as_array(), std::back_inserter(tools));
    if (!page.contains("nextCursor")) {
      return tools;
    }
    params["cursor"] = page.at("nextCursor");
  }
}

std::string McpClient::call(const std::string& tool, const json::value& arguments) {
  const json::object reply = request("tools/call", {{"name", tool}, {"arguments", arguments}});
  if (const json::value* error = reply.if_contains("error")) {
    return "Error: " + std::string(error->at("message").as_string());
  }
  std::string text;
  for (const json::value& block : reply.at("result").at("content").as_array()) {
    if (block.at("type") == "text") {
      text.append(text.empty() ? "" : "\n").append(block.at("text").as_string());
    }
  }
  return text;
}

} // namespace agent
