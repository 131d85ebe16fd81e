#pragma once

// Real harnesses rename tools and reword their descriptions. These find the original.

#include "domain/catalog.hpp"
#include "domain/naming.hpp"
#include "domain/transcript.hpp"
#include "judge/text_search.hpp"

namespace wfcore {

/// Matches one to one: by the start of the description, then by property names, then by name.
ShownNames match_tools(const Toolset& offered, const std::vector<ShownTool>& shown,
                       const std::optional<Naming>& naming);

enum class DescriptionFit { whole, shortened, lost };
DescriptionFit description_fit(std::string_view offered, std::string_view shown);

/// A name without its punctuation, which harnesses change.
std::string letters_and_digits(std::string name);

/// The first user message that carries the prompt.
std::optional<std::size_t> prompt_position(const ModelRequest& request, std::string_view prompt);
inline bool carries_prompt(const ModelRequest& request, std::string_view prompt) {
  return prompt_position(request, prompt).has_value();
}

} // namespace wfcore
