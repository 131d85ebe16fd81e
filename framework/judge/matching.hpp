#pragma once

// Real harnesses rename tools, rewrite schemas and wrap text. These find the original in the
// result.

#include "domain/catalog.hpp"
#include "domain/naming.hpp"

namespace wfcore {

/// The name under which each offered tool was shown. Tools that were not shown are absent.
using ShownNames = std::map<std::string, ToolName>;

/// Matches one to one: by the start of the description, then by property names, then by name.
ShownNames match_tools(const Toolset& offered, const std::vector<ShownTool>& shown,
                       const std::optional<Naming>& naming);

/// Whether `wrapped` holds `text`, raw or JSON-escaped. White space around `text` may be lost.
bool carries_text(std::string_view wrapped, std::string_view text);

/// The first user message that carries the prompt.
std::optional<std::size_t> prompt_position(const ModelRequest& request, std::string_view prompt);
inline bool carries_prompt(const ModelRequest& request, std::string_view prompt) {
  return prompt_position(request, prompt).has_value();
}

} // namespace wfcore
