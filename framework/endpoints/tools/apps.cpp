#include "endpoints/tools/apps.hpp"

#include "base/text.hpp"

#include <fmt/format.h>

namespace wfcore {
namespace {

/// Writes each unsafe byte as ~XX. Distinct names stay distinct, since ~ itself is escaped.
std::string safe_word(std::string_view name) {
  std::string word;
  for (const char letter : name) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool plain = std::isalnum(byte) != 0 || letter == '_' ||
                       (!word.empty() && (letter == '-' || letter == '.'));
    word += plain ? std::string(1, letter) : fmt::format("~{:02x}", byte);
  }
  return word;
}

std::string app_of(const Toolset& toolset, const OfferedTool& tool) {
  // The ending keeps a server called git or time from hiding the program of that name.
  const std::string server = tool.server.empty() ? toolset.server : tool.server + "-mcp";
  return safe_word(tool.app.empty() ? server : tool.app);
}

} // namespace

Address address_of(const Toolset& toolset, const std::string& tool) {
  const auto has_prefix = [&tool](const OfferedTool& sibling) {
    return !sibling.app.empty() && tool.size() > sibling.app.size() + 1 &&
           tool.starts_with(sibling.app + "_");
  };
  const OfferedTool* like = toolset.find(tool);
  if (like == nullptr) {
    const auto sibling = std::find_if(toolset.tools.begin(), toolset.tools.end(), has_prefix);
    like = sibling != toolset.tools.end() ? &*sibling : &toolset.tools.at(0);
  }
  if (like->name == tool && like->app.empty() && !like->server.empty()) {
    return {app_of(toolset, *like), safe_word(like->listed_name())};
  }
  const std::string bare = has_prefix(*like) ? tool.substr(like->app.size() + 1) : tool;
  // The prefix stays where dropping it would give the name of another tool.
  return {app_of(toolset, *like), safe_word(toolset.find(bare) == nullptr ? bare : tool)};
}

const OfferedTool* tool_at(const Toolset& toolset, const Address& address) {
  for (const OfferedTool* tool : tools_of_app(toolset, address.app)) {
    if (address_of(toolset, tool->name) == address) {
      return tool;
    }
  }
  return nullptr;
}

Strings app_names(const Toolset& toolset) {
  Strings names;
  for (const OfferedTool& tool : toolset.tools) {
    if (const std::string app = app_of(toolset, tool); !has(names, app)) {
      names.push_back(app);
    }
  }
  return names;
}

std::vector<const OfferedTool*> tools_of_app(const Toolset& toolset, const std::string& app) {
  std::vector<const OfferedTool*> tools;
  for (const OfferedTool& tool : toolset.tools) {
    if (app_of(toolset, tool) == app) {
      tools.push_back(&tool);
    }
  }
  return tools;
}

std::string summary_of(const OfferedTool& tool) {
  const std::string_view text = trim(tool.description);
  return excerpt(text.substr(0, text.find('\n')));
}

} // namespace wfcore
