#pragma once

#include "http.hpp"

namespace agent {

/// A client of one MCP server.
class McpClient {
public:
  McpClient(const std::string& url, const std::string& token);

  /// Every page.
  json::array list_tools();
  /// The result's text, or the error's.
  std::string call(const std::string& tool, const json::value& arguments);

private:
  json::object request(const char* method, json::object params);

  Endpoint endpoint_;
  int last_id_ = 0;
};

} // namespace agent
